package keys

import (
	"net"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
)

// The ResourceManager's store, and failover.
var (
	RMRecovery = conf.Bool("yarn.resourcemanager.recovery.enabled", true,
		"Whether the ResourceManager stores its state, so that jobs outlast its restart. With failover it always does.")
	RMStoreDir = conf.String("bobbin.rm.store.dir", "",
		"Where a ResourceManager with no standby stores its state. The default is a directory named after the secret, under hadoop.tmp.dir if that is set, and else under ~/.local/state/bobbin.")
	RMHighAvailability = conf.Bool("yarn.resourcemanager.ha.enabled", false,
		"Whether the cluster has an active and a standby ResourceManager.")
	RMIDList = conf.List("yarn.resourcemanager.ha.rm-ids", nil,
		"The ids of the ResourceManagers. Each has its own yarn.resourcemanager.hostname.ID, or addresses whose keys end likewise.")
	RMID = conf.String("yarn.resourcemanager.ha.id", "",
		"Which of the ids is this ResourceManager's. The default is the one whose address is on this machine.")
	RMClusterID = conf.String("yarn.resourcemanager.cluster-id", "yarn_cluster",
		"Tells the clusters that share a ZooKeeper apart.")
	ZKAddress = conf.List("hadoop.zk.address", nil,
		"The ZooKeeper servers in which ResourceManagers elect the active one and keep their state, each as HOST:PORT.",
		"yarn.resourcemanager.zk-address")
	ZKTimeout = conf.Duration("hadoop.zk.timeout-ms", 10*time.Second, time.Millisecond,
		"How long the active ResourceManager may be out of touch with ZooKeeper before a standby takes over.",
		"yarn.resourcemanager.zk-timeout-ms")
	ZKParent = conf.String("yarn.resourcemanager.zk-state-store.parent-path", "/rmstore",
		"The znode under which each cluster has its own.")
)

const rmPrefix = "yarn.resourcemanager."

// RMIDs returns the ids of a cluster's ResourceManagers, or none if it has no failover.
func RMIDs(c *conf.Config) []string {
	if !RMHighAvailability.Get(c) {
		return nil
	}
	return RMIDList.Get(c)
}

// OfRM returns the configuration as it would be if the ResourceManager with this id were the only one.
func OfRM(c *conf.Config, id string) *conf.Config {
	own := c.Clone()
	own.Unset(RMHostname.Name)
	for name := range c.All() {
		if strings.HasPrefix(name, rmPrefix) && strings.HasSuffix(name, ".address") {
			own.Unset(name)
		}
	}
	for name, value := range c.All() {
		if plain, suffixed := strings.CutSuffix(name, "."+id); suffixed && strings.HasPrefix(plain, rmPrefix) {
			own.SetLiteral(plain, value, name+" in "+c.Origin(name))
		}
	}
	if host, _, err := net.SplitHostPort(RMAddress.Get(own)); err == nil && !RMHostname.IsSet(own) {
		own.SetLiteral(RMHostname.Name, host, own.Origin(RMAddress.Name))
	}
	return own
}

// RMAddresses returns one of the addresses of each ResourceManager, in the order of RMIDs.
func RMAddresses(c *conf.Config, key conf.Key[string]) []string {
	var addresses []string
	for _, id := range RMIDs(c) {
		addresses = append(addresses, key.Get(OfRM(c, id)))
	}
	if addresses == nil {
		return []string{key.Get(c)}
	}
	return addresses
}
