package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/integration/hadoop"
)

// A contender is a way to run jobs.
type contender struct {
	name string
	peer bool
	// command returns what is timed, and the daemons that serve it beside those of HDFS.
	command func(ctx context.Context, l *lab, j job, output string) (*exec.Cmd, []*hadoop.Daemon, error)
}

var (
	defaultBobbin = bobbinWith("Bobbin", nil)
	defaultHadoop = hadoopWith("default Hadoop", nil)
	tunedHadoop   = hadoopWith("tuned Hadoop", parseSettings(tuning))

	defaultJavaOnBobbin = javaOnBobbinWith("default Hadoop on Bobbin", nil)
	tunedJavaOnBobbin   = javaOnBobbinWith("tuned Hadoop on Bobbin", parseSettings(tuning))
)

//go:embed hadoop-tuned.txt
var tuning string

// installPeers needs the network.
func installPeers(dir string) error {
	_, sparkErr := hadoop.InstallSpark()
	_, duckErr := installDuckDB()
	artifact := "org.apache.hadoop:hadoop-mapreduce-client-jobclient:" + hadoop.Current.Version + ":jar:tests"
	mvn := exec.Command("mvn", "-q", "-B", "dependency:copy", "-Dartifact="+artifact, "-DoutputDirectory="+dir)
	mvn.Dir = dir
	return errors.Join(sparkErr, duckErr, succeed(mvn))
}

func bobbinWith(name string, settings hadoop.Settings) contender {
	return contender{name: name, command: func(ctx context.Context, l *lab, j job, output string) (_ *exec.Cmd, _ []*hadoop.Daemon, err error) {
		cli, daemons := l.bobbin.CLI, l.bobbinDaemons()
		if j.place == onDisk {
			cli.ConfDir, cli.Env, daemons = "", nil, nil
		}
		all := j.ourSettings.With(settings)
		if j.distant {
			all["bobbin.shuffle.read-local"] = "false"
		}
		args := j.arguments(all, output)
		if strings.Contains(j.program, "/") {
			cli.Binary, err = build(j.program)
			args = args[1:]
		}
		return cli.Command(ctx, args...), daemons, err
	}}
}

func (l *lab) bobbinDaemons() []*hadoop.Daemon {
	return []*hadoop.Daemon{l.bobbin.ResourceManager, l.bobbin.NodeManagers[0]}
}

func hadoopWith(name string, settings hadoop.Settings) contender {
	return contender{name: name, peer: true, command: func(ctx context.Context, l *lab, j job, output string) (*exec.Cmd, []*hadoop.Daemon, error) {
		if err := l.startApache(ctx); err != nil {
			return nil, nil, err
		}
		if !l.apacheIsWarm && l.scale >= 1 { // any standing cluster has run a job, and compiled its code for that
			l.apacheIsWarm = true
			if err := l.runUntimed(ctx, hadoopWith("Hadoop's first job", parseSettings(tuning)), tenLines); err != nil {
				return nil, nil, err
			}
		}
		return javaCommand(ctx, l.apache.Client, j.javaArguments(settings, output)), []*hadoop.Daemon{l.apache.ResourceManager, l.apache.NodeManagers[0]}, nil
	}}
}

// javaOnBobbinWith is Hadoop's own client, master and tasks, on Bobbin's ResourceManager and NodeManager.
func javaOnBobbinWith(name string, settings hadoop.Settings) contender {
	return contender{name: name, peer: true, command: func(ctx context.Context, l *lab, j job, output string) (*exec.Cmd, []*hadoop.Daemon, error) {
		return javaCommand(ctx, l.bobbin.Java(l.hdfs), j.javaArguments(settings, output)), l.bobbinDaemons(), nil
	}}
}

// javaArguments leaves compression off where the job allows, which is faster on one machine.
func (j job) javaArguments(settings hadoop.Settings, output string) []string {
	return j.arguments(settings.With(hadoop.Settings{"mapreduce.map.output.compress": fmt.Sprint(j.distant)}), output)
}

// javaCommand runs Hadoop's counterpart of one of Bobbin's commands.
func javaCommand(ctx context.Context, java hadoop.Client, args []string) *exec.Cmd {
	switch args[0] {
	case "streaming":
		return java.Command(ctx, hadoop.Streaming, args[1:]...)
	case "sleep": // it is in a jar of tests, which installPeers has fetched
		jar := filepath.Join(os.TempDir(), "hadoop-mapreduce-client-jobclient-"+java.Version+"-tests.jar")
		classPath := java.ConfDir + ":" + java.Lib + "/*:" + jar
		return java.Command(ctx, "-cp", slices.Concat([]string{classPath, "org.apache.hadoop.mapreduce.SleepJob"}, args[1:])...)
	}
	return java.Command(ctx, hadoop.Examples, args...)
}

func parseSettings(text string) hadoop.Settings {
	settings := hadoop.Settings{}
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok && !strings.HasPrefix(key, "#") {
			settings[key] = value
		}
	}
	return settings
}

// succeed runs a command, and puts what it printed into any error.
func succeed(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, out)
	}
	return nil
}
