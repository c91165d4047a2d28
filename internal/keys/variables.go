package keys

// SchedulerAddressVariable names the environment variable in which Bobbin's
// ResourceManager tells each master the address of the masters' port, and after commas
// those of its standbys. A client that was given only the clients' address cannot pass them on.
const SchedulerAddressVariable = "BOBBIN_RM_SCHEDULER_ADDRESS"

// ProgressVariable names the environment variable that, when it is
// HadoopProgress, makes a job report in Hadoop's log lines.
const (
	ProgressVariable = "BOBBIN_PROGRESS"
	HadoopProgress   = "hadoop"
)

// NMBindHostVariable names the environment variable in which Bobbin's NodeManager
// tells each container the interface on which the node listens.
const NMBindHostVariable = "BOBBIN_NM_BIND_HOST"
