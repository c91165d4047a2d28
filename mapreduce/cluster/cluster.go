// Package cluster runs a whole cluster in this process: the real
// ResourceManager, NodeManagers and shuffle services, on loopback, with real
// processes for containers.
//
// An embedded cluster serves one program and leaves nothing behind. A standing
// cluster keeps its files in a directory, and writes the configuration by which
// other programs reach it.
//
// The program must call mapreduce.Init at the top of main.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm"
	"github.com/bobbin/bobbin/nm/auxservice"
	"github.com/bobbin/bobbin/rm"
	"github.com/bobbin/bobbin/shuffle"
)

// The shape of a cluster, and where a standing one lives.
var (
	Nodes = conf.Int("bobbin.cluster.nodes", 1,
		"How many nodes an embedded or standing cluster has.")
	Hosts = conf.List("bobbin.cluster.hosts", nil,
		"The names of an embedded or standing cluster's nodes, each of which must lead to this machine.")
	standingDir = conf.String("bobbin.cluster.dir", "",
		"The directory of the standing cluster that wrote this configuration.")
)

// Services returns the auxiliary services that Bobbin's NodeManagers can run.
func Services() map[string]auxservice.Start {
	return map[string]auxservice.Start{shuffle.ServiceName: shuffle.Start}
}

// Parts are what a standing cluster has and an embedded one lacks. The caller hands them in, so that job binaries need not link them.
type Parts struct {
	// Store may be nil, which stores nothing.
	Store rm.OpenStore
	// RMWeb and NMWeb may be nil, which opens no HTTP port.
	RMWeb func(*rm.Web)
	NMWeb func(*httpd.Server)
}

// Cluster is a running cluster.
type Cluster struct {
	conf     *conf.Config
	dir      string
	parts    Parts
	scratch  *scratch // nil for a standing cluster
	sweeping sync.WaitGroup
	secret   token.Secret
	manager  *rm.ResourceManager
	nodes    []*nm.NodeManager
}

// StartEmbedded starts a cluster in a private directory, which Close removes.
// It also removes those that killed programs have left.
func StartEmbedded(ctx context.Context, cfg *conf.Config, log *slog.Logger) (*Cluster, error) {
	dir, err := newScratch()
	if err != nil {
		return nil, fmt.Errorf("embedded cluster: %w", err)
	}
	c := &Cluster{conf: runByUser(cfg), dir: dir.path(), scratch: &dir, secret: token.NewSecret()}
	if c.conf.Origin(schedulerClass) != keys.CommandLine { // another cluster's queues and their limits mean nothing here
		c.conf.SetLiteral(schedulerClass, "fifo", origin)
	}
	logs.Aggregate.Set(c.conf, false) // so that jobs ask for no token for the logs' file system
	c.sweeping.Go(func() { sweepScratch(filepath.Dir(c.dir), cfg) })
	c.stageLocally()
	if err := c.start(ctx, log); err != nil {
		return nil, errors.Join(fmt.Errorf("embedded cluster: %w", err), c.Close())
	}
	return c, nil
}

// StartStanding starts a cluster in dir. When it returns, [Cluster.ConfDir]
// holds all that its owner's clients need.
func StartStanding(ctx context.Context, cfg *conf.Config, dir string, log *slog.Logger, parts Parts) (*Cluster, error) {
	c := &Cluster{conf: runByUser(cfg), parts: parts, dir: hdfsclient.LocalPath(dir).Path()}
	standingDir.Set(c.conf, c.dir)
	if fs, err := hdfsclient.ParsePath(keys.DefaultFS.Get(cfg)); err == nil && fs.IsLocal() && !keys.StagingDir.IsSet(cfg) {
		c.stageLocally()
	}
	if err := c.claimConfDir(); err != nil {
		return nil, err
	}
	err := c.start(ctx, log)
	if err == nil {
		err = WriteToken(filepath.Join(c.ConfDir(), token.UserFileName), c.Token())
	}
	if err == nil {
		err = writeSiteFiles(c.conf, c.ConfDir())
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) stageLocally() {
	keys.StagingDir.Set(c.conf, hdfsclient.LocalPath(c.dir).Join("staging").String())
}

// claimConfDir gets the secret and the ports of an earlier run in this directory, or makes a secret.
func (c *Cluster) claimConfDir() error {
	// It is private, since inherited settings may hold passwords.
	if err := os.MkdirAll(c.ConfDir(), 0o700); err != nil {
		return err
	}
	earlier, err := conf.Load(c.ConfDir())
	if err != nil {
		return err
	}
	if hasSiteFiles(c.ConfDir()) && !standingDir.IsSet(earlier) {
		return fmt.Errorf("%s holds another cluster's configuration, which would be overwritten: choose another directory", c.ConfDir())
	}
	if err := token.NewSecret().Write(filepath.Join(c.ConfDir(), token.SecretFileName)); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	c.keepPorts(earlier)
	c.secret, err = token.LoadSecret(earlier)
	return err
}

func (c *Cluster) start(ctx context.Context, log *slog.Logger) error {
	hosts, err := hostsOf(c.conf)
	if err != nil {
		return err
	}
	listenOnLoopback(c.conf)
	managerConf := c.conf.Ignoring(anotherClusters.MatchString) // also when it is refreshed
	if c.scratch == nil && c.conf.Dir() == "" {                 // its owner has no other place for the scheduler's file
		managerConf = c.conf.WithDir(c.ConfDir())
	}
	setDefault(managerConf, keys.RMStoreDir.Name, filepath.Join(c.dir, "rm"))
	if c.manager, err = rm.Start(ctx, rm.Options{Conf: managerConf, Store: c.parts.Store, Web: c.parts.RMWeb, Secret: c.secret, Log: log}); err != nil {
		return err
	}
	addresses := c.manager.Addresses()
	keys.RMAddress.Set(c.conf, addresses.Client)
	keys.RMSchedulerAddress.Set(c.conf, addresses.Scheduler)
	keys.RMTrackerAddress.Set(c.conf, addresses.Tracker)
	keys.RMWebAddress.Set(c.conf, addresses.Web)

	c.nodes = make([]*nm.NodeManager, len(hosts))
	group, ctx := errgroup.WithContext(ctx)
	for i := range hosts {
		group.Go(func() (err error) {
			c.nodes[i], err = nm.Start(ctx, nm.Options{
				Conf:      nodeConf(c.conf, c.dir, hosts, i),
				Secret:    c.secret,
				Web:       c.parts.NMWeb,
				Log:       log.With("number", i+1),
				Services:  Services(),
				Owner:     ownerOf(c.conf),
				Transient: c.scratch != nil,
			})
			if err != nil {
				return fmt.Errorf("node %d (%s): %w", i+1, hosts[i], err)
			}
			return c.nodes[i].WaitRegistered(ctx)
		})
	}
	return group.Wait()
}

// Conf returns the configuration of a client of the cluster.
func (c *Cluster) Conf() *conf.Config { return c.conf.Clone() }

// ConfDir returns the directory of a standing cluster's configuration.
func (c *Cluster) ConfDir() string { return filepath.Join(c.dir, "conf") }

// Token returns a token for the cluster's owner.
func (c *Cluster) Token() token.Token { return ownersToken(c.conf, c.secret) }

// Done is closed if the ResourceManager stops by itself, as when its store fails. Close then says why.
func (c *Cluster) Done() <-chan struct{} { return c.manager.Done() }

// Close stops every container and daemon.
func (c *Cluster) Close() error {
	var nodes errgroup.Group
	for _, node := range c.nodes {
		if node != nil {
			nodes.Go(node.Close)
		}
	}
	err := nodes.Wait()
	if c.manager != nil {
		err = errors.Join(err, c.manager.Close())
	}
	if c.scratch != nil {
		err = errors.Join(err, c.scratch.remove())
	}
	c.sweeping.Wait()
	return err
}
