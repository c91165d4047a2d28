package keys

import "github.com/bobbin/bobbin/internal/conf"

// The NodeManager.
var (
	NMHostname = conf.String("yarn.nodemanager.hostname", "0.0.0.0",
		"The name by which others reach this node. 0.0.0.0 means the machine's name. For locality it must match the DataNode's.")
	NMBindHost = conf.String("yarn.nodemanager.bind-host", "",
		"The interface on which the NodeManager listens, if not the host in its address.")
	NMAddress = conf.String("yarn.nodemanager.address", "${yarn.nodemanager.hostname}:0",
		"Where masters reach the NodeManager. Port 0 picks a free one.")
	NMWebAddress = conf.String("yarn.nodemanager.webapp.address", "${yarn.nodemanager.hostname}:8042",
		"Where the NodeManager serves logs, metrics and health. Only the port counts, and 0 picks a free one.")
	NMLocalDirs = conf.List("yarn.nodemanager.local-dirs", []string{"${hadoop.tmp.dir}/nm-local-dir"},
		"Directories for containers, cached files and map output; one for each disk.")
	NMLogDirs = conf.List("yarn.nodemanager.log-dirs", []string{"${hadoop.tmp.dir}/userlogs"},
		"Directories for containers' logs.")
	NMMemoryMB = conf.Int("yarn.nodemanager.resource.memory-mb", -1,
		"The memory, in MiB, that the node offers to containers. With -1 the node chooses.")
	NMVcores = conf.Int("yarn.nodemanager.resource.cpu-vcores", -1,
		"The cores that the node offers to containers. With -1 the node chooses.")
	NMAuxServices = conf.List("yarn.nodemanager.aux-services", []string{"mapreduce_shuffle"},
		"The auxiliary services that the NodeManager runs.")
	ShufflePort = conf.Int("mapreduce.shuffle.port", 13562,
		"The port of the shuffle service. 0 picks a free one.")
)

// NMSharedAccount gives up keeping users apart on a node.
var NMSharedAccount = conf.String("bobbin.nm.shared-account", "",
	"Declares that all users trust each other, and names the Unix account that runs all their containers. "+
		"Unless the NodeManager is root it must be the NodeManager's own, ${user.name}, and then any job can read the cluster's secret.")
