package cluster

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/nm"
)

const (
	loopback = "127.0.0.1"
	origin   = "the local cluster"
	maxNodes = 256

	schedulerClass = "yarn.resourcemanager.scheduler.class"
)

// anotherClusters matches the keys that say where another cluster's daemons
// are, what their machines hold, and who may talk to them.
var anotherClusters = regexp.MustCompile(`^(` +
	`yarn\.(resourcemanager|nodemanager)\.(.*(address|hostname|bind-host|-dirs?$|-path$)|(ha|recovery|resource|aux-services)\b)` +
	`|yarn\.scheduler\.maximum-allocation-|mapreduce\.shuffle\.port$|bobbin\.(secret|token)\.file$|bobbin\.cluster\.(dir|platform)$` +
	`|bobbin\.nm\.(shared-account|allowed-system-accounts)$|bobbin\.rm\.(trust-claimed-users|audit\.file|store\.dir)$)`)

// daemonsLogins matches the keys that give daemons a Kerberos identity of their own.
var daemonsLogins = regexp.MustCompile(`^yarn\.(resourcemanager|nodemanager)\..*(principal|keytab)`)

// withoutInherited drops what site files say about another cluster. The command line stands.
func withoutInherited(cfg *conf.Config) *conf.Config { return without(cfg, anotherClusters) }

// runByUser is withoutInherited for daemons that have no keytab, and act with their user's ticket.
func runByUser(cfg *conf.Config) *conf.Config { return without(withoutInherited(cfg), daemonsLogins) }

func without(cfg *conf.Config, names *regexp.Regexp) *conf.Config {
	own := cfg.Clone()
	for name := range cfg.All() {
		if names.MatchString(name) && cfg.Origin(name) != keys.CommandLine {
			own.Unset(name)
		}
	}
	return own
}

func setDefault(cfg *conf.Config, name string, value any) {
	if _, set := cfg.Lookup(name); !set {
		cfg.SetLiteral(name, fmt.Sprint(value), origin)
	}
}

func listenOnLoopback(cfg *conf.Config) {
	setDefault(cfg, keys.RMHostname.Name, loopback)
	for _, key := range []conf.Key[string]{keys.RMAddress, keys.RMSchedulerAddress, keys.RMTrackerAddress, keys.RMWebAddress} {
		setDefault(cfg, key.Name, net.JoinHostPort(keys.RMHostname.Get(cfg), "0"))
	}
}

func hostsOf(cfg *conf.Config) ([]string, error) {
	hosts, count := Hosts.Get(cfg), Nodes.Get(cfg)
	switch {
	case count < 1 || count > maxNodes:
		return nil, cfg.Invalid(Nodes.Name, fmt.Errorf("one machine runs from 1 to %d nodes", maxNodes))
	case len(hosts) == 0:
		return slices.Repeat([]string{"localhost"}, count), nil
	case Nodes.IsSet(cfg) && count != len(hosts):
		return nil, cfg.Invalid(Hosts.Name, errors.New("it must name each of the nodes"))
	}
	return hosts, nil
}

// nodeConf returns the configuration of the i-th node, which gets an equal share of the machine.
func nodeConf(cluster *conf.Config, dir string, hosts []string, i int) *conf.Config {
	cfg := cluster.Clone()
	name := fmt.Sprintf("node%d", i+1)
	keys.NMHostname.Set(cfg, hosts[i])
	for key, base := range map[*conf.Key[[]string]]string{&keys.NMLocalDirs: "local", &keys.NMLogDirs: "logs"} {
		dirs := []string{filepath.Join(dir, name, base)}
		if key.IsSet(cfg) { // the command line names the disks, which the nodes share
			dirs = key.Get(cfg)
			for d := range dirs {
				dirs[d] = filepath.Join(dirs[d], name)
			}
		}
		key.Set(cfg, dirs)
	}

	memoryMB, vcores := nm.MachineResources()
	setDefault(cfg, keys.NMMemoryMB.Name, memoryMB/len(hosts))
	setDefault(cfg, keys.NMVcores.Name, max(1, (vcores+len(hosts)-1-i)/len(hosts)))
	setDefault(cfg, keys.ShufflePort.Name, 0)
	setDefault(cfg, keys.NMWebAddress.Name, ":0")
	// A laptop's disk is often nine tenths full, and there is no other node to turn to.
	setDefault(cfg, "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", 100)
	return cfg
}
