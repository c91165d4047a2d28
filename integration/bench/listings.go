package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/rmweb"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/mrappmaster/history/historytest"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/rm/client"
)

// clusterViews are the commands, REST calls and pages' requests that describe a cluster.
var clusterViews = []command{
	{"application -list", "application_"}, {"application -status APP", ""}, {"node -list", "RUNNING"}, {"node -status NODE", ""},
	{"queue -status default", ""}, {"job -list", "job_"}, {"job -list all", "job_"}, {"token list", ""},
	{"/ws/v1/cluster/info", ""}, {"/ws/v1/cluster/metrics", ""}, {"/ws/v1/cluster/scheduler", ""}, {"/ws/v1/cluster/appstatistics", ""},
	{"/ws/v1/cluster/nodes", "RUNNING"}, {"/ws/v1/cluster/nodes/NODE", ""},
	{"/ws/v1/cluster/apps", "application_"}, {"/ws/v1/cluster/apps/APP", ""}, {"/ws/v1/cluster/apps/APP/appattempts", ""}, {"/ws/v1/cluster/apps/APP/state", ""},
	{"/api/overview", ""}, {"/api/queues", ""}, {"/api/nodes", ""}, {"/api/nodes/NODE", ""}, {"/api/apps", ""}, {"/api/apps/APP", ""}, {"/api/jobs", ""},
	{"/metrics", ""},
}

// listings is the row in which the time to describe a cluster should grow no faster than the cluster.
func listings(ctx context.Context, l *lab) (_ []result, err error) {
	const size, times = 5000, 50
	var views [2][]*entry
	for i, n := range []int64{l.scaled(size / times), l.scaled(size)} {
		c, startErr := bobbin.Start(ctx, bobbin.Options{Settings: hadoop.Settings{
			"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "300000", // so that the nodes need send none
		}})
		if startErr != nil {
			return nil, startErr
		}
		defer func() { err = errors.Join(err, c.Close()) }()
		names, err := l.crowd(ctx, c, n)
		if err != nil {
			return nil, err
		}
		for _, v := range clusterViews {
			name := fmt.Sprintf("`%s`, %d", v.line, n)
			views[i] = append(views[i], view(c, name, n, func() command { return command{names.Replace(v.line), v.word} }))
		}
	}
	return l.growths(ctx, "so many nodes, applications and past jobs", views[0], views[1], times)
}

// view returns the entry that runs a command or, if its line is a path, gets that from the ResourceManager.
func view(c *bobbin.Cluster, name string, items int64, next func() command) *entry {
	var (
		web     rmweb.Client
		printed []byte
	)
	return &entry{
		name: name, daemons: c.ResourceManagers,
		prepare: func(context.Context) error {
			cfg, err := c.Conf()
			if err == nil {
				web = rmweb.AsUser(cfg)
			}
			return err
		},
		run: func(ctx context.Context) error {
			line := next().line
			if !strings.HasPrefix(line, "/") {
				text, err := c.Run(ctx, strings.Fields(line)...)
				printed = []byte(text)
				return err
			}
			response, err := web.Get(ctx, line)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			printed, err = io.ReadAll(response.Body)
			return err
		},
		finish: func(context.Context) error { return next().check(string(printed), items) },
	}
}

// crowd gives a cluster so many made-up nodes, waiting applications and past jobs. It returns what names one NODE and one APP.
func (l *lab) crowd(ctx context.Context, c *bobbin.Cluster, n int64) (*strings.Replacer, error) {
	cfg, err := c.Conf()
	if err != nil {
		return nil, err
	}
	secret, secretErr := token.LoadSecret(cfg)
	rm, err := client.New(cfg, client.Options{})
	if err := errors.Join(secretErr, err); err != nil {
		return nil, err
	}
	defer rm.Close()
	tracker := thriftrpc.NewClient(thriftrpc.ClientOptions{Addr: keys.RMTrackerAddress.Get(cfg), Identity: "crowd", Key: secret.Derive(nodeapi.KeyPurpose)})
	defer tracker.Close()
	jobs := jobclient.JobsDir(jobclient.UserDir(hdfsclient.LocalPath(keys.StagingDir.Get(cfg)), rm.User()))

	host := func(i int64) string { return fmt.Sprintf("127.1.%d.%d", i/250, i%250+1) }
	apps := make([]ids.Application, n)
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() (err error) {
			past := historytest.Begin(ids.Job{ClusterTime: 1, Seq: int32(i)}, rm.User(), 0, 1, 0)
			past.Finish(1, journal.Succeeded)
			_, nodeErr := nodeapi.NewNodeTrackerClient(tracker).RegisterNode(ctx, &nodeapi.Registration{
				Host: host(i), Port: 8041, Capacity: &nodeapi.Resource{MemoryMB: 8192, Vcores: 8}, Health: &nodeapi.Health{Healthy: true},
			})
			if apps[i], _, err = rm.NewApplication(ctx); err == nil {
				err = rm.Submit(ctx, client.Application{ID: apps[i], Name: "waiting", Type: "MAPREDUCE", Unmanaged: true})
			}
			return errors.Join(err, nodeErr, past.Write(jobs.Join(past.ID.String()).Path()))
		})
	}
	err = group.Wait()
	return strings.NewReplacer("NODE", host(0)+":8041", "APP", apps[0].String()), err
}
