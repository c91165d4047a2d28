// Package nm is the NodeManager: it runs containers on one machine, as the
// ResourceManager and applications' masters tell it to.
//
// A container is a tree of processes with a memory limit, a working directory
// and a log directory. Its token, signed by the ResourceManager, says whose it
// is and how large; its launch context says what to run and which files to
// localize first. An application has directories that outlive its containers, from
// which auxiliary services serve. Under each local directory:
//
//	state/                                   what the node's next run needs
//	incoming/                                files that are being fetched
//	filecache/COPY/                          files cached for everyone
//	usercache/USER/filecache/COPY/         * files cached for one user
//	usercache/USER/filecache/APP/COPY/     * files cached for one application
//	usercache/USER/appcache/APP/           * the application's own (LOCAL_DIRS)
//	usercache/USER/appcache/APP/CONTAINER/   a working directory
//
// Under each log directory, APP/CONTAINER/ (*) holds a container's logs. Those marked
// are users' directories, closed to others. All that lies above them is the node's.
//
// # Invariants
//
//   - A container starts at most once, and never after it was killed or its application ended.
//     That holds across a restart, since a token from before the node registered is refused.
//   - Every container that was accepted, or that the ResourceManager ordered
//     killed, is reported complete: at once, but not before all its processes are gone.
//   - No process outlives the NodeManager, however that ends. An application's
//     directories do, and the next run hands them to the auxiliary services again.
//   - A container runs with the rights that package accounts gives its user. Inside a user's
//     directory the node acts only through package userdir, and so only with that user's rights.
//   - An application's directories are removed after its containers have ended
//     and the auxiliary services have let it go.
//   - Between a request to start and the first process there is no timer and no
//     sync to disk, and no call to the file system for a file that is cached.
//
// # The way of a container
//
// server.go checks its token, and enters it in the ledger. One goroutine then takes
// it through the steps in launch.go, and endings.go words how it ended. Under internal:
//
//	accounts    as whom it runs
//	disks       which directories it gets
//	localize    its files
//	script      its launch script
//	cgroup      its limits in the kernel
//	supervisor  its processes, which proctree finds
//	usage       what they use
//	ledger      that it runs, or how it ended
//	link        telling the ResourceManager so, and of the node's health
//	logdirs     its logs, until aggregate.go has moved them to HDFS
//	state       what the node's next run needs
package nm
