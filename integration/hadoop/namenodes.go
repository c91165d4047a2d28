package hadoop

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"github.com/bobbin/bobbin/internal/ipc"
)

// nameService is the name of an HA pair in URIs.
const nameService = "pair"

// pairSettings makes a second NameNode, which follows the first's edits in a shared directory.
func (h *HDFS) pairSettings() Settings {
	h.addrs, h.URI = append(h.addrs, h.network.FreeAddr(h.network.Hub())), "hdfs://"+nameService
	settings := Settings{
		"fs.defaultFS":                                      h.URI,
		"dfs.nameservices":                                  nameService,
		"dfs.ha.namenodes." + nameService:                   "nn0,nn1",
		"dfs.namenode.shared.edits.dir":                     "file://" + filepath.Join(h.Dir, "edits"),
		"dfs.client.failover.proxy.provider." + nameService: "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
	}
	for i, addr := range h.addrs {
		suffix := fmt.Sprintf(".%s.nn%d", nameService, i)
		settings["dfs.namenode.rpc-address"+suffix] = addr
		settings["dfs.namenode.http-address"+suffix] = FreeAddr(Localhost)
	}
	return settings
}

func (h *HDFS) nameDir(i int) string { return filepath.Join(h.Dir, fmt.Sprint("namenode", i)) }

func (h *HDFS) nameNodeSettings(i int) Settings {
	return Settings{"dfs.namenode.name.dir": "file://" + h.nameDir(i), "dfs.ha.namenode.id": fmt.Sprint("nn", i)}
}

func (h *HDFS) startNameNodes(ctx context.Context) error {
	if _, err := h.Run(ctx, nameNodeClass, append(h.nameNodeSettings(0).Flags(), "-format", "-force")...); err != nil {
		return err
	}
	for i := range h.addrs[1:] {
		if err := os.CopyFS(h.nameDir(i+1), os.DirFS(h.nameDir(0))); err != nil {
			return err
		}
	}
	for i := range h.addrs {
		nameNode, err := h.startDaemon(fmt.Sprint("namenode", i), nameNodeClass, h.nameNodeSettings(i))
		if err != nil {
			return err
		}
		h.NameNodes = append(h.NameNodes, nameNode)
	}
	// A DataNode that finds no NameNode waits for seconds before it tries again.
	for _, nameNode := range h.NameNodes {
		if err := nameNode.AwaitLog(ctx, "NameNode RPC up at"); err != nil {
			return err
		}
	}
	return h.activate(ctx, 0)
}

// activate makes a NameNode the one that NameNode, Addr and Admin stand for.
func (h *HDFS) activate(ctx context.Context, i int) (err error) {
	h.NameNode, h.Addr = h.NameNodes[i], h.addrs[i]
	if len(h.addrs) > 1 {
		if err := h.transition(ctx, "transitionToActive"); err != nil {
			return err
		}
	}
	if h.Admin != nil {
		_ = h.Admin.Close()
	}
	h.Admin, err = h.NewAdmin()
	return err
}

// NewAdmin returns another client like Admin, for the caller to close.
func (h *HDFS) NewAdmin() (*hdfs.Client, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	opts := hdfs.ClientOptions{Addresses: []string{h.Addr}, User: me.Username, UseDatanodeHostname: true}
	if h.KDC != nil {
		if err := h.logInAdmin(&opts); err != nil {
			return nil, err
		}
	}
	return hdfs.NewClient(opts)
}

// Failover makes the standby of a pair active, as `hdfs haadmin` does. The other must be dead, or answer.
func (h *HDFS) Failover(ctx context.Context) error {
	if !h.NameNode.Exited() {
		if err := h.transition(ctx, "transitionToStandby"); err != nil {
			return err
		}
	}
	return h.activate(ctx, 1-slices.Index(h.NameNodes, h.NameNode))
}

// RestartNameNode kills one if it runs, starts it again, and returns once it has
// left safe mode and knows every DataNode. It keeps its role.
func (h *HDFS) RestartNameNode(ctx context.Context, nameNode *Daemon) error {
	if err := nameNode.Restart(); err != nil {
		return err
	}
	if err := nameNode.Await(ctx, "the DataNodes' block reports", func() bool {
		return strings.Count(nameNode.RunLog(), "Processing first storage report") >= len(h.DataNodes)
	}); err != nil {
		return err
	}
	if err := nameNode.AwaitLog(ctx, "Leaving safe mode"); err != nil || nameNode != h.NameNode {
		return err
	}
	return h.activate(ctx, slices.Index(h.NameNodes, nameNode))
}

// RestartDataNode kills one if it runs, starts it again, and returns once every NameNode knows its blocks.
func (h *HDFS) RestartDataNode(ctx context.Context, dataNode *Daemon) error {
	if err := dataNode.Restart(); err != nil {
		return err
	}
	return h.awaitReports(ctx, dataNode)
}

func (h *HDFS) awaitReports(ctx context.Context, dataNode *Daemon) error {
	return dataNode.Await(ctx, "its block reports", func() bool {
		return strings.Count(dataNode.RunLog(), "Successfully sent block report") >= len(h.NameNodes)
	})
}

// transition changes the role of the NameNode at Addr.
func (h *HDFS) transition(ctx context.Context, method string) error {
	if h.KDC == nil {
		return h.command(ctx, haProtocol, method, byOperator)
	}
	_, err := h.Run(ctx, haAdmin, "-"+method, fmt.Sprint("nn", slices.Index(h.NameNodes, h.NameNode)))
	return err
}

// SetSafeMode is `hdfs dfsadmin -safemode`, for an HDFS without Kerberos.
func (h *HDFS) SetSafeMode(ctx context.Context, on bool) error {
	request := leaveSafeMode
	if on {
		request = enterSafeMode
	}
	return h.command(ctx, "org.apache.hadoop.hdfs.protocol.ClientProtocol", "setSafeMode", request)
}

const (
	haProtocol = "org.apache.hadoop.ha.HAServiceProtocol"
	haAdmin    = "org.apache.hadoop.hdfs.tools.DFSHAAdmin"
)

// Requests, as protocol buffers, that save starting a JVM.
var (
	byOperator    = []byte{0x0a, 2, 0x08, 0} // reqInfo { reqSource: REQUEST_BY_USER }
	leaveSafeMode = []byte{0x08, 1}          // action: SAFEMODE_LEAVE
	enterSafeMode = []byte{0x08, 2}          // action: SAFEMODE_ENTER
)

// command calls the NameNode at Addr as the superuser, until it is ready to obey.
func (h *HDFS) command(ctx context.Context, protocol, method string, request []byte) error {
	me, err := user.Current()
	if err != nil {
		return err
	}
	client := ipc.NewClient(ipc.ClientOptions{Address: h.Addr, Protocol: protocol, User: me.Username})
	defer client.Close()
	if waited := h.NameNode.Await(ctx, method, func() bool {
		_, err = client.CallRaw(ctx, method, request)
		return !ipc.HasClass(err, ipc.Retriable)
	}); waited != nil {
		return waited
	}
	return err
}
