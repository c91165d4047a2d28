package mapreduce

import (
	"cmp"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/commit"
	"github.com/bobbin/bobbin/mapreduce/internal/submit"
	"github.com/bobbin/bobbin/rm/client"
)

// Embedded is the value of [Options].RM that runs jobs on an embedded cluster even if a ResourceManager is configured.
const Embedded = "embedded"

// Options says which cluster a [Session] uses, and how. With the zero value it
// is the one in HADOOP_CONF_DIR, or else an embedded cluster on the local disk.
type Options struct {
	// ConfDir holds Hadoop's site files. The default is HADOOP_CONF_DIR.
	ConfDir string
	// ConfFiles are XML files that override the site files.
	ConfFiles []string
	// Conf holds settings that override every file, as -D does.
	Conf map[string]string
	// FS is the file system of paths that have no scheme, such as hdfs://namenode:8020.
	FS string
	// RM is the ResourceManager's HOST:PORT, or [Embedded].
	RM string
	// Queue is the queue that jobs are submitted to.
	Queue string
	// Files and Archives appear in each task's working directory, archives
	// unpacked. Each is PATH or PATH#NAME, and is local unless it has a scheme.
	Files, Archives []string
	// Binary is this program built for the nodes, if they differ from this machine.
	Binary string
	// Overwrite lets a job replace an existing output, once the new one is complete.
	Overwrite bool
	// DryRun makes [Session.Run] print a job's splits, and where their maps would
	// run, to standard output. It then returns [ErrDryRun], having written nothing.
	DryRun bool
	// Detach makes every [Session.Run] print its job's id to standard output, and return as with [Args].Background.
	Detach bool
	// Report names an .html file that gets the page of each job that the session runs, however
	// the job ends. The file needs no other. With it, [Session.Run] waits even for a background job.
	Report string
	// Progress is where progress and counters are shown. The default is standard
	// error. Jobs that run side by side write to it concurrently.
	Progress io.Writer
}

// Load reads the configuration that the options describe, for [client.New] and
// hdfsclient.New in a program that needs no [Session].
func (o Options) Load() (*client.Config, error) {
	cfg, err := client.LoadConfig(cmp.Or(o.ConfDir, os.Getenv("HADOOP_CONF_DIR")))
	if err != nil {
		return nil, err
	}
	for _, file := range o.ConfFiles {
		if err := cfg.ReadFile(file); err != nil {
			return nil, err
		}
	}
	if o.RM != "" && o.RM != Embedded {
		if err := keys.PointAtRM(cfg, o.RM); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Conf)) {
		cfg.Set(name, o.Conf[name], keys.CommandLine)
	}
	for name, value := range map[string]string{
		keys.DefaultFS.Name:    o.FS,
		keys.Queue.Name:        o.Queue,
		submit.Files.Name:      strings.Join(o.Files, ","),
		submit.Archives.Name:   strings.Join(o.Archives, ","),
		submit.BinaryPath.Name: o.Binary,
	} {
		if value != "" {
			cfg.SetLiteral(name, value, keys.CommandLine)
		}
	}
	if o.Overwrite {
		cfg.SetLiteral(commit.Overwrite.Name, "true", keys.CommandLine)
	}
	return cfg, cfg.Check()
}
