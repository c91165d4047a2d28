package hadoop

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// cluster is what HDFS and YARN have in common: a directory, a configuration in it, and daemons.
type cluster struct {
	Client
	Dir      string   // holds the configuration, the data and the daemons' logs
	Settings Settings // what ConfDir holds
	KDC      *KDC     // nil without Kerberos
	network  *Network
	cleanups []func()
}

func newCluster(d *Distribution, name string, network *Network, fullSpeed bool) (cluster, error) {
	dir, err := os.MkdirTemp("", name+"-")
	return cluster{Dir: dir, network: network, Client: Client{Distribution: d, ConfDir: filepath.Join(dir, "conf"), FullSpeed: fullSpeed}}, err
}

func (c *cluster) startDaemon(name, class string, settings Settings) (*Daemon, error) {
	return c.adopt(name, c.Command(context.Background(), class, settings.Flags()...))
}

// startWorker is startDaemon on worker i.
func (c *cluster) startWorker(i int, name, class string, settings Settings) (*Daemon, error) {
	return c.adopt(name, c.network.Enter(i, c.Command(context.Background(), class, settings.Flags()...)))
}

func (c *cluster) adopt(name string, cmd *exec.Cmd) (*Daemon, error) {
	d, err := StartDaemon(cmd, filepath.Join(c.Dir, name+".log"))
	if err == nil {
		c.cleanups = append(c.cleanups, d.Kill)
	}
	return d, err
}

// Close kills the daemons and deletes their data. It may be repeated.
func (c *cluster) Close() error {
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
	c.cleanups = nil
	return os.RemoveAll(c.Dir)
}
