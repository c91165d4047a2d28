package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"os"
	"path"
	"path/filepath"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
)

var (
	// hdfsSettings have a deleted output's blocks go soon, since the next timed run waits for that.
	hdfsSettings = hadoop.Settings{"dfs.heartbeat.interval": "1", "dfs.namenode.redundancy.interval.seconds": "200ms"}
	// clusterSettings give both clusters the memory that tuned Hadoop needs for two tasks and its master.
	clusterSettings = hadoop.Settings{"yarn.nodemanager.resource.memory-mb": "8192"}
)

// A lab is the clusters, and the inputs made so far. It is never closed: it ends with the sandbox.
type lab struct {
	options
	hdfs   *hadoop.HDFS
	fs     *hdfsclient.Client
	bobbin *bobbin.Cluster
	apache *hadoop.YARN // nil until a row needs it

	apacheIsWarm bool
	inputs       map[hdfsclient.Path]bool // whether the present row has used each
	outputs      int
}

func startLab(ctx context.Context, dist *hadoop.Distribution, opts options) (*lab, error) {
	log.Print("starting HDFS and Bobbin")
	h, err := hadoop.StartHDFS(ctx, dist, hadoop.HDFSOptions{FullSpeed: true, Settings: hdfsSettings})
	if err != nil {
		return nil, err
	}
	cluster, err := bobbin.Start(ctx, bobbin.Options{HDFS: h, Hosts: []string{hadoop.Host(0)}, Settings: clusterSettings, Java: true})
	if err != nil {
		return nil, err
	}
	cfg, err := conf.Load(h.ConfDir)
	if err != nil {
		return nil, err
	}
	return (&lab{options: opts}).beside(h, cluster, hdfsclient.New(cfg, hdfsclient.Options{})), nil
}

// beside returns a lab with the same options and other clusters.
func (l *lab) beside(h *hadoop.HDFS, cluster *bobbin.Cluster, fs *hdfsclient.Client) *lab {
	return &lab{options: l.options, hdfs: h, bobbin: cluster, fs: fs, inputs: map[hdfsclient.Path]bool{}}
}

// measure runs a row, and then deletes the inputs that it did not use.
func (l *lab) measure(ctx context.Context, r row) ([]result, error) {
	defer func(asked int) { l.repeats = asked }(l.repeats)
	if r.suite == races {
		l.repeats = cmp.Or(l.repeats, 5)
	}
	l.repeats = cmp.Or(l.repeats, 3)
	for p := range l.inputs {
		l.inputs[p] = false
	}
	results, err := r.measure(ctx, l)
	return results, errors.Join(err, l.dropUnusedInputs(ctx))
}

// scaled applies --scale to a size or a count.
func (l *lab) scaled(n float64) int64 { return max(int64(n*l.scale), 1) }

func (l *lab) startApache(ctx context.Context) (err error) {
	if l.apache == nil {
		log.Print("starting Apache YARN")
		l.apache, err = hadoop.StartYARN(ctx, l.hdfs.Distribution, hadoop.YARNOptions{HDFS: l.hdfs, Settings: clusterSettings, FullSpeed: true})
	}
	return err
}

// build returns the binary of one of the module's commands.
func build(pkg string) (string, error) {
	binary := filepath.Join(os.TempDir(), path.Base(pkg))
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	log.Print("building ", pkg)
	return binary, bobbin.BuildCommand(os.TempDir(), pkg)
}
