package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// patience turns a hang into a failure.
const patience = 4 * time.Minute

var (
	hdfs      = hadoop.SharedHDFS(hadoop.HDFSOptions{DataNodes: 1})
	zooKeeper = hadoop.SharedZooKeeper()
)

func TestMain(m *testing.M) { hadoop.Main(m, bobbin.Build) }

// lab is a test's own cluster of two nodes, on the shared HDFS.
type lab struct {
	*bobbin.Cluster
	t   *testing.T
	ctx context.Context
}

func startLab(t *testing.T, z *hadoop.ZooKeeper, settings hadoop.Settings) lab {
	h := hdfs.Get(t)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c, err := bobbin.Start(ctx, bobbin.Options{
		HDFS: h, ZooKeeper: z, Hosts: []string{hadoop.Host(0), hadoop.Host(1)},
		Settings: hadoop.Settings{
			"yarn.nodemanager.resource.memory-mb": "8192", "yarn.nodemanager.resource.cpu-vcores": "3",
			"hadoop.zk.timeout-ms": "3s", "bobbin.rm.node-rejoin-wait": "2m", "mapreduce.map.speculative": "false",
		}.With(settings),
	})
	hadoop.Check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			for _, daemon := range slices.Concat(c.ResourceManagers, c.NodeManagers) {
				t.Logf("%s:\n%s", daemon.LogFile, daemon.Log())
			}
		}
		assert.NoError(t, c.Close())
	})
	return lab{c, t, ctx}
}

func (l lab) run(args ...string) string {
	l.t.Helper()
	out, err := l.Run(l.ctx, args...)
	require.NoError(l.t, err)
	return string(out)
}

func (l lab) active() (active, other *hadoop.Daemon) {
	i, err := l.Active(l.ctx)
	require.NoError(l.t, err)
	return l.ResourceManagers[i], l.ResourceManagers[(i+1)%len(l.ResourceManagers)]
}

func (l lab) eventually(what string, holds func() bool) {
	l.t.Helper()
	require.Eventually(l.t, holds, patience, 20*time.Millisecond, what)
}

// awaitPrinted repeats a command until its output matches. A stall that outlasts the lease leaves none active for a moment.
func (l lab) awaitPrinted(pattern string, args ...string) {
	l.t.Helper()
	require.EventuallyWithT(l.t, func(c *assert.CollectT) {
		out, err := l.Run(l.ctx, args...)
		assert.NoError(c, err)
		assert.Regexp(c, pattern, out)
	}, patience, 20*time.Millisecond)
}

// gates is a directory in which scripts log their runs, and wait until the test lets them end.
type gates struct {
	lab
	dir string
}

func (l lab) newGates() gates { return gates{l, l.t.TempDir()} }

// script writes a program that logs the name which its prelude sets, and waits unless that starts with "quick".
func (g gates) script(prelude string) string {
	text := fmt.Sprintf("#!/bin/bash\n%s\ncd %s\necho $name $NM_HOST >> runs\n"+
		"until [[ $name = quick* || -e open ]]; do sleep 0.1; done\necho $name\n", prelude, g.dir)
	path := filepath.Join(g.dir, "script")
	require.NoError(g.t, os.WriteFile(path, []byte(text), 0o755))
	return path
}

// runs returns the name of each run so far, and its host.
func (g gates) runs() (names, hosts []string) {
	log, _ := os.ReadFile(filepath.Join(g.dir, "runs"))
	for line := range strings.Lines(string(log)) {
		name, host, _ := strings.Cut(strings.TrimSpace(line), " ")
		names, hosts = append(names, name), append(hosts, host)
	}
	return names, hosts
}

func (g gates) awaitRuns(count int) {
	g.t.Helper()
	g.eventually(fmt.Sprint(count, " runs"), func() bool {
		names, _ := g.runs()
		return len(names) >= count
	})
}

func (g gates) open() { require.NoError(g.t, os.WriteFile(filepath.Join(g.dir, "open"), nil, 0o644)) }

// job is a Streaming job with a map for each of its inputs.
type job struct {
	gates
	inputs []string
	output string
	ended  chan ending
}

type ending struct {
	out bobbin.Output
	err error
}

// startJob returns when every map has started: so the quick ones have ended, or are about to.
func (l lab) startJob(inputs ...string) job {
	j := job{gates: l.newGates(), inputs: inputs, ended: make(chan ending, 1)}
	j.output = j.dir + "/out" // on HDFS
	for _, name := range inputs {
		require.NoError(l.t, hdfs.Get(l.t).WriteFile(j.dir+"/in/"+name, []byte(name+"\n")))
	}
	mapper := j.script("read name")
	go func() {
		out, err := l.Run(l.ctx, "streaming", "-Dmapreduce.job.maps=1",
			"-input", j.dir+"/in", "-output", j.output, "-mapper", mapper, "-reducer", "cat", "-numReduceTasks", "1")
		j.ended <- ending{out, err}
	}()
	j.awaitRuns(len(inputs))
	return j
}

// finish lets the job end, and checks its output.
func (j job) finish() bobbin.Output {
	j.t.Helper()
	j.open()
	end := <-j.ended
	require.NoError(j.t, end.err)
	files := hdfs.Get(j.t).Admin
	_, err := files.Stat(j.output + "/_SUCCESS")
	require.NoError(j.t, err)
	result, err := files.ReadFile(j.output + "/part-00000")
	require.NoError(j.t, err)
	require.ElementsMatch(j.t, j.inputs, strings.Fields(string(result)))
	return end.out
}

// finishUndisturbed also checks that no task ran twice.
func (j job) finishUndisturbed() {
	j.t.Helper()
	out := j.finish()
	names, _ := j.runs()
	assert.ElementsMatch(j.t, j.inputs, names)
	assert.EqualValues(j.t, len(j.inputs), out.Counter("Launched map tasks"), out)
}
