package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/integration/hadoop"
)

var (
	//go:embed SparkJobs.java
	sparkJobs []byte
	//go:embed spark-tuned.txt
	sparkTuning string
)

// spark runs in one JVM with a thread for each core, which on one machine is its fastest way.
var spark = contender{name: "Spark", peer: true, command: func(ctx context.Context, l *lab, j job, output string) (*exec.Cmd, []*hadoop.Daemon, error) {
	installed, err := hadoop.InstallSpark()
	if err != nil {
		return nil, nil, err
	}
	s := sparkRunner{l, filepath.Join(installed.Home, "jars", "*"), filepath.Join(os.TempDir(), "spark")}
	if _, missing := os.Stat(s.file("classes.jsa")); missing != nil {
		err = s.setUp(ctx)
	}
	options := []string{"-XX:SharedArchiveFile=" + s.file("classes.jsa"), fmt.Sprint("-Dspark.shuffle.compress=", j.distant)}
	return s.command(ctx, options, sparkArguments(j, output)), nil, err
}}

func sparkArguments(j job, output string) []string {
	j.program = path.Base(j.program)
	return j.arguments(nil, output)
}

type sparkRunner struct {
	*lab
	jars, dir string
}

func (s sparkRunner) file(name string) string { return filepath.Join(s.dir, name) }

func (s sparkRunner) tool(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.hdfs.JavaHome, "bin", name), args...)
	cmd.Dir, cmd.Env = s.dir, append(hadoop.Environ(), "SPARK_LOCAL_IP="+hadoop.Localhost)
	return cmd
}

// setUp compiles the jobs and runs each on a little input, to leave an archive of classes from which Spark starts sooner.
func (s sparkRunner) setUp(ctx context.Context) error {
	log.Print("preparing Spark")
	output := s.path(onHDFS, "spark-rehearsal")
	var args []string
	for i, w := range []workload{teraSort(megabyte / s.scale), wordCount(megabyte/s.scale, onHDFS), join(megabyte / s.scale)} {
		j, err := w(ctx, s.lab)
		if err != nil {
			return err
		}
		args = slices.Concat(args, []string{"--"}, sparkArguments(j, output.Join(fmt.Sprint(i)).Path()))
	}
	if err := errors.Join(os.MkdirAll(s.dir, 0o755), os.WriteFile(s.file("SparkJobs.java"), sparkJobs, 0o644)); err != nil {
		return err
	}
	for _, step := range []*exec.Cmd{
		s.tool(ctx, "javac", "-proc:none", "-cp", s.jars, "SparkJobs.java"),
		s.tool(ctx, "jar", "cf", "jobs.jar", "SparkJobs.class"),
		s.command(ctx, []string{"-XX:ArchiveClassesAtExit=" + s.file("classes.jsa")}, args[1:]),
	} {
		if err := succeed(step); err != nil {
			return err
		}
	}
	return s.fs.RemoveAll(ctx, output)
}

func (s sparkRunner) command(ctx context.Context, jvmOptions, args []string) *exec.Cmd {
	_, tuning, _ := strings.Cut(sparkTuning, "\n")
	jvm := slices.Concat(strings.Fields(tuning), jvmOptions, []string{"-cp", s.jars + ":" + s.file("jobs.jar")})
	for pkg := range strings.FieldsSeq("java.lang java.lang.invoke java.io java.net java.nio java.util jdk.internal.ref sun.nio.ch sun.util.calendar") {
		jvm = append(jvm, "--add-opens=java.base/"+pkg+"=ALL-UNNAMED") // as Spark's launcher would
	}
	settings := hadoop.Settings{
		"spark.master": "local[*]", "spark.ui.enabled": "false", "spark.driver.host": hadoop.Localhost,
		"spark.log.level": "WARN", "java.io.tmpdir": s.dir,
	}
	for key, value := range s.hdfs.Settings {
		settings["spark.hadoop."+key] = value
	}
	return s.tool(ctx, "java", slices.Concat(jvm, settings.Flags(), []string{"SparkJobs"}, args)...)
}
