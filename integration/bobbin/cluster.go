package bobbin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bobbin/bobbin/integration/hadoop"
)

const stopGrace = 10 * time.Second

// Options shape a cluster.
type Options struct {
	HDFS     *hadoop.HDFS    // nil for the local disk
	Network  *hadoop.Network // nil for loopback
	Hosts    []string        // one NodeManager runs on each; in a Network, Hosts[i] is its Host(i)
	Settings hadoop.Settings
	// ZooKeeper, if not nil, gives the cluster an active and a standby ResourceManager.
	ZooKeeper *hadoop.ZooKeeper
	// KDC is the one that the daemons use. The default is that of HDFS, if it has one.
	KDC    *hadoop.KDC
	Java   bool   // tell the nodes where the Java and Hadoop of HDFS are
	Binary string // empty for the one that Build made
	Dir    string // empty for a new one; Close removes it
}

// Cluster is `bobbin rm` and some `bobbin nm`, running. Its embedded [CLI] is that of the cluster's owner.
// A daemon that is restarted keeps its ports and directories.
type Cluster struct {
	CLI
	Dir              string          // holds the configuration, the nodes' files and the daemons' logs
	Settings         hadoop.Settings // what ConfDir holds
	ResourceManagers []*hadoop.Daemon
	ResourceManager  *hadoop.Daemon   // the first of them
	NodeManagers     []*hadoop.Daemon // in the order of Options.Hosts
}

// Start sets up a cluster with `bobbin init`, and returns once every node has registered.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	c := &Cluster{CLI: CLI{Binary: opts.Binary}, Dir: opts.Dir}
	var err error
	if c.Binary == "" {
		c.CLI, err = NewCLI()
	}
	if c.Dir == "" && err == nil {
		c.Dir, err = os.MkdirTemp("", "cluster-")
	}
	if err != nil {
		return nil, err
	}
	if opts.KDC == nil && opts.HDFS != nil {
		opts.KDC = opts.HDFS.KDC
	}
	if opts.KDC != nil {
		c.CLI = c.With(opts.KDC.Env("")...)
	}
	if err := c.start(ctx, opts); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, opts Options) error {
	network, hub := opts.Network, opts.Network.Hub()
	files, initialize := hadoop.Settings{"bobbin.fs.local.shared": "true", "yarn.app.mapreduce.am.staging-dir": filepath.Join(c.Dir, "staging")}, []string{"init"}
	if opts.HDFS != nil {
		files, initialize = opts.HDFS.Settings, append(initialize, "--fs", opts.HDFS.URI)
	}
	c.Settings = files.With(c.managerSettings(opts), hadoop.Settings{
		"hadoop.tmp.dir":           filepath.Join(c.Dir, "tmp"),
		"bobbin.nm.shared-account": "${user.name}",
		// The machine's disk may be nearly full.
		"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
	}, opts.Settings)
	confDir := filepath.Join(c.Dir, "conf")
	if opts.ZooKeeper == nil {
		initialize = append(initialize, "--rm", hub)
	}
	_, err := c.Run(ctx, slices.Concat(initialize, c.Settings.Flags(), []string{confDir})...)
	if err != nil {
		return err
	}
	c.ConfDir = confDir
	if err := c.startManagers(ctx, opts); err != nil {
		return err
	}
	owner, err := user.Current()
	if err != nil {
		return err
	}
	if c.CLI, err = c.As(ctx, owner.Username); err != nil {
		return err
	}
	if opts.Java {
		env, err := javaEnv(opts.HDFS.Distribution, c.Dir)
		if err != nil {
			return err
		}
		c.CLI = c.With(env...)
	}
	for i, host := range opts.Hosts {
		name := fmt.Sprint("nm", i)
		nodeManager, err := c.startDaemon(name, network.Enter(i, c.daemon("nm", hadoop.Settings{
			"yarn.nodemanager.hostname":       host,
			"yarn.nodemanager.address":        network.FreeAddr(host),
			"yarn.nodemanager.webapp.address": network.FreeAddr(host),
			"yarn.nodemanager.local-dirs":     filepath.Join(c.Dir, name, "local"),
			"yarn.nodemanager.log-dirs":       filepath.Join(c.Dir, name, "logs"),
			"mapreduce.shuffle.port":          network.FreePort(host),
		})))
		if err != nil {
			return err
		}
		c.NodeManagers = append(c.NodeManagers, nodeManager)
		if err := c.AwaitNodes(ctx); err != nil {
			return err
		}
	}
	return nil
}

// AwaitNodes waits until `bobbin node -list` shows every node as running.
func (c *Cluster) AwaitNodes(ctx context.Context) error {
	var nodes Output
	var listErr error
	err := c.NodeManagers[len(c.NodeManagers)-1].Await(ctx, "every node's line in `bobbin node -list`", func() bool {
		nodes, listErr = c.Run(ctx, "node", "-list")
		return listErr != nil || strings.Count(string(nodes), "RUNNING") >= len(c.NodeManagers)
	})
	return errors.Join(err, listErr)
}

func (c *Cluster) daemon(command string, settings hadoop.Settings) *exec.Cmd {
	return c.Command(context.Background(), append([]string{command}, settings.Flags()...)...)
}

func (c *Cluster) startDaemon(name string, cmd *exec.Cmd) (*hadoop.Daemon, error) {
	return hadoop.StartDaemon(cmd, filepath.Join(c.Dir, name+".log"))
}

// As returns the command of a user, with a token from `bobbin token create`.
func (c *Cluster) As(ctx context.Context, name string) (CLI, error) {
	dir, err := os.MkdirTemp(c.Dir, name+"-")
	if err != nil {
		return CLI{}, err
	}
	file := filepath.Join(dir, "token")
	_, err = c.Run(ctx, "token", "create", "--user", name, "--out", file)
	return c.With("HADOOP_USER_NAME="+name, "HADOOP_TOKEN_FILE_LOCATION="+file), err
}

// Close stops the daemons and deletes their files.
func (c *Cluster) Close() error {
	for _, nodeManager := range c.NodeManagers {
		nodeManager.Stop(stopGrace)
	}
	for _, manager := range c.ResourceManagers {
		manager.Stop(stopGrace)
	}
	return os.RemoveAll(c.Dir)
}

// Containers returns the processes of each running container, its supervisor first.
func (c *Cluster) Containers() ([][]Process, error) {
	all, err := ListProcesses()
	var containers [][]Process
	for _, nodeManager := range c.NodeManagers {
		for _, supervisor := range all.Children(nodeManager.PID()) {
			containers = append(containers, all.Tree(supervisor))
		}
	}
	return containers, err
}
