// Package keys declares the configuration keys that several folders read. A key
// with one reader is declared in that reader's package.
package keys

import (
	"time"

	"github.com/bobbin/bobbin/internal/conf"
)

// Storage.
var (
	DefaultFS = conf.String("fs.defaultFS", "file:///",
		"The file system of paths that have no scheme.")
	TmpDir = conf.String("hadoop.tmp.dir", "/tmp/hadoop-${user.name}",
		"The local directory under which other directories lie by default.")
)

// Credentials.
var (
	SecretFile = conf.String("bobbin.secret.file", "",
		"The secret that the daemons share. The default is private/bobbin.secret in the configuration directory.")
	TokenFile = conf.String("bobbin.token.file", "",
		"The token by which a client authenticates. The default is private/bobbin.token in the configuration directory.")
)

// The ResourceManager. Each address is HOST:PORT.
var (
	RMHostname = conf.String("yarn.resourcemanager.hostname", "0.0.0.0",
		"The ResourceManager's host, in each of its default addresses.")
	RMBindHost = conf.String("yarn.resourcemanager.bind-host", "",
		"The interface on which the ResourceManager listens, if not the host in its addresses.")
	RMAddress = conf.String("yarn.resourcemanager.address", "${yarn.resourcemanager.hostname}:8032",
		"Where clients reach the ResourceManager.")
	RMSchedulerAddress = conf.String("yarn.resourcemanager.scheduler.address", "${yarn.resourcemanager.hostname}:8030",
		"Where masters reach the ResourceManager.")
	RMTrackerAddress = conf.String("yarn.resourcemanager.resource-tracker.address", "${yarn.resourcemanager.hostname}:8031",
		"Where NodeManagers reach the ResourceManager.")
	RMWebAddress = conf.String("yarn.resourcemanager.webapp.address", "${yarn.resourcemanager.hostname}:8088",
		"Where the ResourceManager serves its web UI, REST API, metrics and health.")
)

// ContainerStartExpiry is the life of a container's token.
var ContainerStartExpiry = conf.Duration("yarn.resourcemanager.rm.container-allocation.expiry-interval-ms", 10*time.Minute, time.Millisecond,
	"How long a granted container may remain unstarted before it is taken back.")

// JobTracker is where Hadoop 1 keeps its JobTracker's address. It has no effect.
const JobTracker = "mapred.job.tracker"

// CommandLine is the origin of the settings that a flag such as -D makes.
const CommandLine = "the command line"
