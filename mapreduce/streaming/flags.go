package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/dashes"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/internal/submit"
)

// commandLine is the arguments of one job.
type commandLine struct {
	flags *pflag.FlagSet

	options                   mr.Options
	inputs                    []string
	output                    string
	mapper, combiner, reducer string
	env                       []string
	cacheFiles, cacheArchives []string
	background, verbose, help bool
	// settings are what flags such as -numReduceTasks stand for. They win over -D.
	settings []string
	warnings []string
}

var (
	// manyValued flags take every word up to the next flag.
	manyValued = []string{"input", "file", "cacheFile", "cacheArchive"}
	// onceOnly flags keep their first value, as in Hadoop.
	onceOnly = []string{"output", "mapper", "combiner", "reducer", "inputformat", "outputformat", "partitioner", "numReduceTasks", "inputreader", "io"}
)

func newCommandLine(options mr.Options) *commandLine {
	l := &commandLine{flags: pflag.NewFlagSet("streaming", pflag.ContinueOnError), options: options}
	f := l.flags
	f.SortFlags = false
	f.SetOutput(io.Discard)
	setting := func(name, usage string, keys ...string) {
		f.Func(name, usage, func(value string) error {
			for _, key := range keys {
				l.set(key, value)
			}
			return nil
		})
	}
	toggle := func(name, usage string, key conf.Key[bool]) {
		setting(name, usage, key.Name)
		f.Lookup(name).NoOptDefVal = "true"
	}

	f.StringArrayVar(&l.inputs, "input", nil, "read the files, directories or globs `PATH...`")
	f.StringVar(&l.output, "output", "", "create the directory `DIR`")
	f.StringVar(&l.mapper, "mapper", "", "the `COMMAND` or stock class that maps")
	f.StringVar(&l.combiner, "combiner", "", "the `COMMAND` or stock class that shrinks each map's output")
	f.StringVar(&l.reducer, "reducer", "", "the `COMMAND` or stock class that reduces, or aggregate, or NONE")
	setting("numReduceTasks", "run `N` reducers (default 1); with 0 the maps write the output", engine.ReducerCount.Name)
	f.StringArrayVar(&l.env, "cmdenv", nil, "put `NAME=VALUE` in the scripts' environment")
	setting("secondarySort", "sort each key's lines by `OPTIONS` in the style of sort, such as -k2,2nr", secondarySort.Name)
	toggle("noTrailingTab", "write no separator after a key whose value is empty", noTrailingTab)
	toggle("lazyOutput", "write no empty part files", lazyOutput)
	setting("inputformat", "read the input as the stock `CLASS` does", inputFormat.Name)
	setting("outputformat", "write the output as the stock `CLASS` does", outputFormat.Name)
	setting("partitioner", "choose each key's reducer as the stock `CLASS` does", partitioner.Name)
	f.Func("inputreader", "read records as `CLASS,NAME=VALUE,...` does", l.setReader)
	setting("io", "the scripts' `FORMAT`: text or keyonlytext", mapKeys.input.Name, mapKeys.output.Name, reduceKeys.input.Name, reduceKeys.output.Name)
	f.BoolVar(&l.background, "background", false, "on a cluster, exit once the job is submitted")
	f.BoolVar(&l.verbose, "verbose", false, "list the job's settings")
	l.options.AddJobFlags(f)
	l.options.AddClusterFlags(f)
	f.BoolVarP(&l.help, "help", "h", false, "show this")
	l.addOldFlags()
	return l
}

// addOldFlags adds, unlisted, the flags that Hadoop has deprecated and those that mean nothing here.
func (l *commandLine) addOldFlags() {
	old := pflag.NewFlagSet("", pflag.ContinueOnError)
	for name, current := range map[string]string{"file": "files", "jobconf": "define", "dfs": "fs", "additionalconfspec": "conf"} {
		old.Func(name, "", l.flags.Lookup(current).Value.Set)
	}
	old.StringArrayVar(&l.cacheFiles, "cacheFile", nil, "")
	old.StringArrayVar(&l.cacheArchives, "cacheArchive", nil, "")
	old.BoolVar(&l.help, "info", false, "")
	old.Bool("debug", false, "")
	for name, why := range map[string]string{
		"libjars":        "no Java runs in a task",
		"tokenCacheFile": "tokens are read from $HADOOP_TOKEN_FILE_LOCATION",
		"mapdebug":       "a failing script's standard error is shown here",
		"reducedebug":    "a failing script's standard error is shown here",
	} {
		old.Func(name, "", func(string) error {
			l.warn("-%s has no effect: %s", name, why)
			return nil
		})
	}
	old.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	l.flags.AddFlagSet(old)
}

func (l *commandLine) set(key, value string) { l.settings = append(l.settings, key+"="+value) }

func (l *commandLine) warn(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}

func (l *commandLine) setReader(spec string) error {
	words := strings.Split(spec, ",")
	l.set(recordReader.Name, words[0])
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		l.set("stream.recordreader."+name, value)
	}
	return nil
}

// parse reads args, and leaves all but the paths in l.options.
func (l *commandLine) parse(args []string) error {
	var last string // the latest flag
	taken := 0
	takeWords := func() error {
		for ; taken < l.flags.NArg(); taken++ {
			word := l.flags.Arg(taken)
			if !slices.Contains(manyValued, last) {
				return fmt.Errorf("unexpected argument %q: a command with spaces needs quotes around it", word)
			}
			if err := l.flags.Set(last, word); err != nil {
				return err
			}
		}
		return nil
	}
	err := l.flags.ParseAll(dashes.Double(l.flags, args), func(flag *pflag.Flag, value string) error {
		if err := takeWords(); err != nil {
			return err
		}
		if last = flag.Name; flag.Changed && slices.Contains(onceOnly, last) {
			l.warn("-%s is given twice: the first counts, and not %q", last, value)
			return nil
		}
		return l.flags.Set(last, unquote(value))
	})
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("unknown flag: -%s", unknown.GetSpecifiedShortnames())
	}
	if err = cmp.Or(err, takeWords()); err != nil || l.help {
		return err
	}
	if len(l.inputs) == 0 || l.output == "" {
		return errors.New("-input and -output are required")
	}
	return l.store()
}

// unquote drops the double quotes around a whole value, as Hadoop's parser does.
func unquote(value string) string {
	if len(value) > 1 && value[0] == '"' && strings.IndexByte(value[1:], '"') == len(value)-2 {
		return value[1 : len(value)-1]
	}
	return value
}

// store turns the flags into settings. Commands are encoded, so that ${x} in one is not taken for a setting.
func (l *commandLine) store() error {
	for key, command := range map[string]string{mapperCommand.Name: l.mapper, combinerCommand.Name: l.combiner, reducerCommand.Name: l.reducer} {
		if command != "" {
			l.set(key, url.QueryEscape(l.asShipped(command)))
		}
	}
	for i, pair := range l.env {
		if strings.Index(pair, "=") < 1 {
			l.warn("-cmdenv %s has no effect: it is not NAME=VALUE", pair)
		}
		l.env[i] = url.QueryEscape(pair)
	}
	for key, list := range map[string][]string{
		commandEnv.Name: l.env, submit.CacheFiles.Name: l.cacheFiles, submit.CacheArchives.Name: l.cacheArchives,
	} {
		if list != nil {
			l.set(key, strings.Join(list, ","))
		}
	}
	for _, setting := range l.settings {
		if err := l.flags.Set("define", setting); err != nil {
			return err
		}
	}
	return nil
}

// asShipped respells a command whose program is one of the shipped files, by the name that tasks have for it.
func (l *commandLine) asShipped(command string) string {
	program, _, _ := strings.Cut(command, " ")
	files := shippedFiles(conf.SplitList(strings.Join(l.options.Files, ",")))
	if findLink(files, program) != nil {
		return command
	}
	for _, file := range files {
		if file.local == hdfsclient.LocalPath(program).Path() {
			return file.link + command[len(program):]
		}
	}
	return command
}
