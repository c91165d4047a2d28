package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/checkup"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/internal/release"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/monitor"
)

const (
	// trialsEach is how many peers, and how many DataNodes, one node tries. Up to that size every path is tried.
	trialsEach  = 16
	hdfsTimeout = 20 * time.Second
)

// checkUp gathers the facts for `bobbin doctor`. It calls every node, so callers take turns.
func (w *Web) checkUp(r *http.Request) (any, error) {
	w.checking.Lock()
	defer w.checking.Unlock()
	ctx, caller := r.Context(), nodeCaller{secret: w.guard.Secret, user: callerOf(r.Context()).User}
	nodes := slices.DeleteFunc(monitor.Get(w.state, (*core.Core).Nodes), func(n core.NodeReport) bool {
		return n.State == core.NodeDecommissioned || n.State == core.NodeShutDown
	})
	report := checkup.Report{Version: release.Version(), Nodes: make([]checkup.Node, len(nodes))}
	var err error
	if report.DataNodes, err = w.dataNodes(ctx, caller.user); err != nil {
		report.HDFSError, report.NoProxy = err.Error(), errors.Is(err, hdfsclient.ErrNoProxy)
	}
	eachNode(nodes, func(i int, node core.NodeReport) {
		n := &report.Nodes[i]
		*n = checkup.Node{Address: node.ID.String(), Host: node.ID.Host, State: string(node.State), Health: node.HealthReport}
		asked := time.Now()
		if err := caller.call(ctx, node, checkup.VitalsPath, nil, &n.Vitals); err != nil {
			n.Error = err.Error()
			return
		}
		n.Skew = max(time.Until(n.Time), 0) + min(n.Time.Sub(asked), 0)
	})
	eachNode(nodes, func(i int, node core.NodeReport) {
		if n := &report.Nodes[i]; n.Error == "" {
			if err := caller.call(ctx, node, checkup.TrialsPath, trialsOf(&report, i), &n.Trials); err != nil {
				n.Error = err.Error()
			}
		}
	})
	report.Time = time.Now()
	return report, nil
}

// trialsOf gives each node its own stretch of the peers and DataNodes, so that together they try all.
func trialsOf(report *checkup.Report, node int) []checkup.Trial {
	trials := []checkup.Trial{}
	for i := range min(trialsEach, len(report.Nodes)) {
		peer := &report.Nodes[(node+i)%len(report.Nodes)]
		for listener, port := range peer.Ports {
			trials = append(trials, checkup.Trial{Listener: listener, Address: net.JoinHostPort(peer.Host, strconv.Itoa(port))})
		}
	}
	for i := range min(trialsEach, len(report.DataNodes)) {
		dataNode := report.DataNodes[(node*trialsEach+i)%len(report.DataNodes)]
		trials = append(trials, checkup.Trial{Listener: checkup.OfDataNode, Address: dataNode.Address})
	}
	return trials
}

// dataNodes surveys from the user's directory of logs, which also shows that nodes can make that,
// and under Kerberos that the ResourceManager may act as the user.
func (w *Web) dataNodes(ctx context.Context, user string) (found []checkup.DataNode, err error) {
	ctx, cancel := context.WithTimeout(ctx, hdfsTimeout)
	defer cancel()
	files := hdfsclient.New(w.archives.Conf, hdfsclient.Options{User: user, Login: w.Login})
	defer files.Close()
	root, err := files.Resolve(logs.ArchiveRoot.Get(w.archives.Conf))
	if err != nil || root.IsLocal() {
		return nil, err
	}
	home, err := files.MakeHome(ctx, root)
	if err != nil {
		return nil, err
	}
	nodes, err := files.DataNodes(ctx, home)
	for _, n := range nodes {
		found = append(found, checkup.DataNode{Host: n.Host, IP: n.IP, Address: n.Address})
	}
	return found, err
}
