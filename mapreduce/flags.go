package mapreduce

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bobbin/bobbin/internal/conf"
)

// AddClusterFlags defines the flags that choose a cluster and its settings.
func (o *Options) AddClusterFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.ConfDir, "conf-dir", o.ConfDir, "read Hadoop's site files from `DIR` (default $HADOOP_CONF_DIR)")
	flags.StringArrayVar(&o.ConfFiles, "conf", o.ConfFiles, "read more settings from an XML `FILE`")
	flags.FuncP("define", "D", "set a `KEY=VALUE`, over every file", o.define)
	flags.StringVar(&o.FS, "fs", o.FS, "the `URI` of the default file system, such as hdfs://namenode:8020")
	flags.StringVar(&o.RM, "rm", o.RM, "the ResourceManager's `HOST:PORT`, or \"embedded\"")
	flags.Func("jt", "Hadoop's name for --rm", func(value string) error {
		if o.RM = value; value == "local" {
			o.RM = Embedded
		}
		return nil
	})
	flags.Lookup("jt").Hidden = true
}

// AddJobFlags defines the flags that apply to each job.
func (o *Options) AddJobFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Queue, "queue", o.Queue, "submit to the queue `NAME`")
	flags.StringArrayVar(&o.Files, "files", o.Files, "put each `PATH[#NAME],...` in the tasks' working directory")
	flags.StringArrayVar(&o.Archives, "archives", o.Archives, "unpack each `PATH[#NAME],...` in the tasks' working directory")
	flags.StringVar(&o.Binary, "binary", o.Binary, "ship `FILE`, a build of this program for the nodes' system")
	flags.BoolVar(&o.Overwrite, "overwrite", o.Overwrite, "replace an existing output, once the new one is complete")
	flags.StringVar(&o.Report, "report", o.Report, "write the job's page, with its timeline and counters, to `FILE.html`")
	flags.BoolVar(&o.DryRun, "dry-run", o.DryRun, "print the splits and where their maps would run, and run nothing")
}

// AddDetachFlag defines --detach. It suits only a program that runs one job and has no use for its result.
func (o *Options) AddDetachFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&o.Detach, "detach", o.Detach, "submit the job, print its id and exit; 'bobbin job -follow ID' gives the result")
}

func (o *Options) define(setting string) error {
	name, value, ok := strings.Cut(setting, "=")
	if name = strings.TrimSpace(name); !ok || name == "" {
		return errors.New("want KEY=VALUE")
	}
	if o.Conf == nil {
		o.Conf = map[string]string{}
	}
	// Of a key's old and new spellings, the later wins.
	maps.DeleteFunc(o.Conf, func(earlier, _ string) bool {
		return slices.Contains(conf.Aliases(earlier), name) || slices.Contains(conf.Aliases(name), earlier)
	})
	o.Conf[name] = value
	return nil
}
