package hadoop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

const (
	resourceManagerClass = "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"
	nodeManagerClass     = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"
)

// YARNOptions shape an Apache YARN. The zero value gives one NodeManager of 8 GB, over the local file system.
type YARNOptions struct {
	HDFS      *HDFS    // if it is Kerberized, so is YARN
	Network   *Network // nil for loopback
	Nodes     int
	Settings  Settings // over the harness's own
	FullSpeed bool     // see Client
}

// YARN is Apache's ResourceManager and NodeManagers, running. Its embedded [Client] is configured for it and its HDFS.
type YARN struct {
	cluster
	Addr            string // the ResourceManager's host:port for clients
	SchedulerAddr   string // and for masters
	ResourceManager *Daemon
	NodeManagers    []*Daemon // NodeManagers[i] runs on Host(i), and keeps containers' logs in Dir/nodemanager<i>/logs
}

// StartYARN starts Apache YARN, with its shuffle handler, and returns once every node has registered.
// The process must be in a sandbox.
func StartYARN(ctx context.Context, d *Distribution, opts YARNOptions) (*YARN, error) {
	if !InSandbox() {
		return nil, fmt.Errorf("%w: Apache YARN listens on every interface, so it starts only in a sandbox", ErrUnavailable)
	}
	c, err := newCluster(d, "yarn", opts.Network, opts.FullSpeed)
	if err != nil {
		return nil, err
	}
	hub := c.network.Hub()
	y := &YARN{cluster: c, Addr: c.network.FreeAddr(hub), SchedulerAddr: c.network.FreeAddr(hub)}
	if err := y.start(ctx, opts); err != nil {
		return nil, errors.Join(err, y.Close())
	}
	return y, nil
}

func (y *YARN) start(ctx context.Context, opts YARNOptions) error {
	if err := y.configure(opts); err != nil {
		return err
	}
	if opts.HDFS != nil && opts.HDFS.KDC != nil {
		if err := y.secure(ctx, opts.HDFS); err != nil {
			return err
		}
	}
	var err error
	if y.ResourceManager, err = y.startDaemon("resourcemanager", resourceManagerClass, nil); err != nil {
		return err
	}
	for i := range max(1, opts.Nodes) {
		name, host := fmt.Sprint("nodemanager", i), y.network.Host(i)
		nodeManager, err := y.startWorker(i, name, nodeManagerClass, Settings{
			"yarn.nodemanager.hostname":          host,
			"yarn.nodemanager.bind-host":         host,
			"yarn.nodemanager.address":           y.network.FreeAddr(host),
			"yarn.nodemanager.localizer.address": y.network.FreeAddr(host),
			"yarn.nodemanager.webapp.address":    y.network.FreeAddr(host),
			"yarn.nodemanager.local-dirs":        filepath.Join(y.Dir, name, "local"),
			"yarn.nodemanager.log-dirs":          filepath.Join(y.Dir, name, "logs"),
			"mapreduce.shuffle.port":             y.network.FreePort(host),
			// Nodes start beside the ResourceManager, and would wait 30 s if they were up first.
			"yarn.resourcemanager.connect.retry-interval.ms": "100",
			"ipc.client.connect.retry.interval":              "100",
		})
		if err != nil {
			return err
		}
		y.NodeManagers = append(y.NodeManagers, nodeManager)
	}
	if err := y.ResourceManager.AwaitLog(ctx, "Transitioned to active state"); err != nil {
		return err
	}
	for _, nodeManager := range y.NodeManagers {
		if err := nodeManager.AwaitLog(ctx, "Registered with ResourceManager"); err != nil {
			return err
		}
	}
	return nil
}

func (y *YARN) configure(opts YARNOptions) error {
	if opts.HDFS != nil {
		y.Settings = opts.HDFS.Settings
	}
	classPath := y.ConfDir + "," + y.Lib + "/*"
	y.Settings = y.Settings.With(Settings{
		"hadoop.tmp.dir":                                filepath.Join(y.Dir, "tmp"),
		"yarn.resourcemanager.hostname":                 y.network.Hub(),
		"yarn.resourcemanager.address":                  y.Addr,
		"yarn.resourcemanager.scheduler.address":        y.SchedulerAddr,
		"yarn.resourcemanager.resource-tracker.address": y.network.FreeAddr(y.network.Hub()),
		"yarn.resourcemanager.admin.address":            FreeAddr(Localhost),
		"yarn.resourcemanager.webapp.address":           FreeAddr(Localhost),
		"yarn.scheduler.minimum-allocation-mb":          "512",
		"yarn.scheduler.capacity.root.queues":           "default",
		"yarn.scheduler.capacity.root.default.capacity": "100",
		"yarn.nodemanager.aux-services":                 "mapreduce_shuffle",
		"yarn.nodemanager.resource.memory-mb":           "8192",
		"yarn.nodemanager.vmem-check-enabled":           "false", // Java 17 reserves more than it allows
		"yarn.nodemanager.disk-health-checker.enable":   "false",
		"yarn.nodemanager.env-whitelist":                "JAVA_HOME,HADOOP_HOME,PATH,LANG,TZ,KRB5_CONFIG,JAVA_TOOL_OPTIONS", // see KDC.Env
		"yarn.application.classpath":                    classPath,
		"mapreduce.application.classpath":               classPath,
		"mapreduce.framework.name":                      "yarn",
	})
	if !opts.FullSpeed {
		jvm := strings.Join(quickStart, " ")
		y.Settings = y.Settings.With(Settings{
			"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "100",
			"yarn.scheduler.capacity.maximum-am-resource-percent":     "0.5",
			"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms":   "100",
			"yarn.app.mapreduce.am.command-opts":                      "-Xmx1024m " + jvm,
			"mapreduce.map.java.opts":                                 jvm,
			"mapreduce.reduce.java.opts":                              jvm,
		})
	}
	y.Settings = y.Settings.With(opts.Settings)
	return y.Settings.WriteConfDir(y.ConfDir)
}
