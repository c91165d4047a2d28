package hadoop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/colinmarc/hdfs/v2"
)

const (
	nameNodeClass = "org.apache.hadoop.hdfs.server.namenode.NameNode"
	dataNodeClass = "org.apache.hadoop.hdfs.server.datanode.DataNode"
)

// HDFSOptions shape an HDFS. The zero value gives one DataNode.
type HDFSOptions struct {
	Network   *Network // nil for loopback
	DataNodes int
	HA        bool      // two NameNodes, on loopback, which fail over when told to
	Racks     []string  // the rack of each Host(i), such as "/a"; it may go on past the DataNodes
	Security  *Security // nil for no Kerberos
	Settings  Settings  // over the harness's own, which include a replication of 1
	FullSpeed bool      // see Client
}

// HDFS is a running NameNode and its DataNodes. Its embedded [Client] is configured for it.
type HDFS struct {
	cluster
	Addr      string    // the active NameNode's host:port
	URI       string    // hdfs://Addr, or that of the pair
	NameNode  *Daemon   // the active one
	NameNodes []*Daemon // at addrs
	addrs     []string
	DataNodes []*Daemon // DataNodes[i] runs on Host(i)
	WebAddrs  []string  // and serves its pages and metrics at WebAddrs[i]
	// Admin is the superuser's client. It shares no code with Bobbin's own, and needs no JVM.
	Admin *hdfs.Client
}

// StartHDFS formats and starts an HDFS, and returns once every DataNode takes writes. Anyone may write in its /tmp.
func StartHDFS(ctx context.Context, d *Distribution, opts HDFSOptions) (*HDFS, error) {
	c, err := newCluster(d, "hdfs", opts.Network, opts.FullSpeed)
	if err != nil {
		return nil, err
	}
	addr := c.network.FreeAddr(c.network.Hub())
	h := &HDFS{cluster: c, Addr: addr, URI: "hdfs://" + addr, addrs: []string{addr}}
	if err := h.start(ctx, opts); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *HDFS) start(ctx context.Context, opts HDFSOptions) error {
	if err := h.configure(ctx, opts); err != nil {
		return err
	}
	h.cleanups = append(h.cleanups, func() {
		if h.Admin != nil {
			_ = h.Admin.Close()
		}
	})
	if err := h.startNameNodes(ctx); err != nil {
		return err
	}
	for i := range max(1, opts.DataNodes) {
		if err := h.startDataNode(i, opts); err != nil {
			return err
		}
	}
	for _, dataNode := range h.DataNodes {
		if err := h.awaitReports(ctx, dataNode); err != nil {
			return err
		}
	}
	return errors.Join(h.Admin.Mkdir("/tmp", 0o777), h.Admin.Chmod("/tmp", 0o1777))
}

func (h *HDFS) configure(ctx context.Context, opts HDFSOptions) error {
	h.Settings = Settings{
		"fs.defaultFS":                    h.URI,
		"hadoop.tmp.dir":                  filepath.Join(h.Dir, "tmp"),
		"dfs.replication":                 "1",
		"dfs.namenode.http-address":       FreeAddr(Localhost),
		"dfs.namenode.safemode.extension": "0",
		// Of three DataNodes, one that was alone in being busy at its last heartbeat would get no replica.
		"dfs.namenode.redundancy.considerLoad": "false",
		// The NameNode sees every DataNode connect from 127.0.0.1, so all must go by host name.
		"dfs.client.use.datanode.hostname":                     "true",
		"dfs.datanode.use.datanode.hostname":                   "true",
		"dfs.namenode.datanode.registration.ip-hostname-check": "false",
	}
	if len(opts.Racks) > 0 {
		var table strings.Builder
		for i, rack := range opts.Racks {
			fmt.Fprintln(&table, h.network.Host(i), rack)
		}
		file := filepath.Join(h.Dir, "racks.txt")
		if err := os.WriteFile(file, []byte(table.String()), 0o644); err != nil {
			return err
		}
		h.Settings["net.topology.node.switch.mapping.impl"] = "org.apache.hadoop.net.TableMapping"
		h.Settings["net.topology.table.file.name"] = file
	}
	if opts.HA {
		h.Settings = h.Settings.With(h.pairSettings())
	}
	if opts.Security != nil {
		secured, err := h.secure(ctx, *opts.Security)
		if err != nil {
			return err
		}
		h.Settings = h.Settings.With(secured)
	}
	h.Settings = h.Settings.With(opts.Settings)
	return h.Settings.WriteConfDir(h.ConfDir)
}

func (h *HDFS) startDataNode(i int, opts HDFSOptions) (err error) {
	name, host := fmt.Sprint("datanode", i), h.network.Host(i)
	h.WebAddrs = append(h.WebAddrs, h.network.FreeAddr(host))
	settings := Settings{
		"dfs.datanode.data.dir":     filepath.Join(h.Dir, name),
		"dfs.datanode.hostname":     host,
		"dfs.datanode.address":      h.network.FreeAddr(host),
		"dfs.datanode.ipc.address":  h.network.FreeAddr(host),
		"dfs.datanode.http.address": h.WebAddrs[i],
	}
	if opts.Security != nil && opts.Security.PrivilegedPorts {
		if settings["dfs.datanode.address"], err = privilegedAddr(host); err != nil {
			return err
		}
	}
	if len(opts.Racks) > 0 && h.network == nil {
		// The NameNode looks up a rack by the address that the DataNode connects from.
		l, err := relay(host, h.Addr)
		if err != nil {
			return err
		}
		h.cleanups = append(h.cleanups, func() { _ = l.Close() })
		settings["fs.defaultFS"] = "hdfs://" + l.Addr().String()
	}
	dataNode, err := h.startWorker(i, name, dataNodeClass, settings)
	h.DataNodes = append(h.DataNodes, dataNode)
	return err
}

// AddUser makes the home directory /user/name, as an administrator does for a new user.
func (h *HDFS) AddUser(name string) error {
	home := "/user/" + name
	return errors.Join(h.Admin.MkdirAll(home, 0o755), h.Admin.Chown(home, name, name))
}

// WriteFile writes a new file as the superuser, and makes its directory.
func (h *HDFS) WriteFile(name string, data []byte) error {
	if err := h.Admin.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	w, err := h.Admin.Create(name)
	if err != nil {
		return err
	}
	if _, err := w.Write(data); err != nil {
		return err
	}
	return CloseFile(w)
}

// CloseFile completes a file that Admin wrote. Its Close fails until the NameNode has heard of the last block.
func CloseFile(w io.Closer) error {
	_, err := backoff.Retry(context.Background(), func() (struct{}, error) { return struct{}{}, w.Close() },
		backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(startTimeout))
	return err
}
