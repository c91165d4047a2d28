package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/bobbin/bobbin/internal/checkup"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/internal/rmweb"
	"github.com/bobbin/bobbin/mrappmaster/placement"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

const (
	// Skew beyond noticeableSkew bends timelines, and beyond harmfulSkew has nodes refuse containers' tokens.
	noticeableSkew = 2 * time.Second
	harmfulSkew    = 5 * time.Minute
)

func (f *Findings) checkCluster(ctx context.Context, cfg *conf.Config) {
	c := f.check("ResourceManager")
	if !keys.NamesRM(cfg) {
		f.checkFiles(ctx, cfg, "")
		c.otherwise("none is configured, so jobs run on an embedded cluster")
		return
	}
	addresses := strings.Join(keys.RMAddresses(cfg, keys.RMAddress), " or ")
	user, isBobbin, err := greet(ctx, cfg)
	f.checkFiles(ctx, cfg, user)
	if err != nil {
		c.fail(fmt.Sprintf("start 'bobbin rm' at %s, or correct %s; if it refuses you, get a token from its administrator", addresses, keys.RMAddress.Name), err)
		return
	}
	if !isBobbin {
		c.otherwise("Apache YARN at %s takes %s; its nodes are not checked", addresses, user)
		return
	}
	var report checkup.Report
	if _, err := rmweb.AsUser(cfg).Post(ctx, checkup.Path, &report); err != nil {
		c.fail(fmt.Sprintf("correct %s, or open that port", keys.RMWebAddress.Name), fmt.Errorf("its HTTP port, which logs and the UI need: %w", err))
		return
	}
	c.otherwise("Bobbin %s at %s takes %s", report.Version, addresses, user)
	f.judge(report, time.Now())
}

func greet(ctx context.Context, cfg *conf.Config) (user string, isBobbin bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	manager, err := client.New(cfg, client.Options{})
	if err != nil {
		return "", false, err
	}
	defer manager.Close()
	isBobbin, err = manager.IsBobbin(ctx)
	return manager.User(), isBobbin, err
}

// judge makes findings of the daemons' facts, which arrived at now.
func (f *Findings) judge(report checkup.Report, now time.Time) {
	answering := f.judgeNodes(report)
	if len(answering) == 0 {
		return
	}
	disks := f.check("disks")
	for _, n := range answering {
		for _, fault := range n.DiskFaults {
			disks.add(Warning, fmt.Sprintf("free or mend the disk, or change %s or %s", keys.NMLocalDirs.Name, keys.NMLogDirs.Name), "%s: %s", n.Address, fault)
		}
	}
	disks.otherwise("every local and log directory has room, and can be written")

	clocks := f.check("clocks")
	for _, n := range slices.Concat(answering, []checkup.Node{{Address: "this machine", Skew: now.Sub(report.Time)}}) {
		if level := skewLevel(n.Skew); level != OK {
			clocks.add(level, "run NTP or chrony on every machine", "the clock of %s is %v off the ResourceManager's", n.Address, n.Skew.Round(time.Second))
		}
	}
	clocks.otherwise("within %v of the ResourceManager's", noticeableSkew)

	f.judgePaths("node to node", answering, false, fmt.Sprintf(
		"open the port; or set %s to a name that the other nodes can reach, and %s to the interface to listen on", keys.NMHostname.Name, keys.NMBindHost.Name))
	switch {
	case report.NoProxy:
		f.check("proxy user").add(Fault, "in the NameNodes' core-site.xml, set hadoop.proxyuser.NAME.hosts and .groups for the ResourceManager's user, "+
			"and run 'hdfs dfsadmin -refreshSuperUserGroupsConfiguration'", "the ResourceManager cannot show your jobs' history or archived logs: %s", report.HDFSError)
	case report.HDFSError != "":
		f.check("DataNodes").add(Warning, fmt.Sprintf("give the ResourceManager the same %s, and make %s a directory of mode 1777", keys.DefaultFS.Name, logs.ArchiveRoot.Name),
			"they are not checked, and logs will stay on the nodes: %s", report.HDFSError)
	case len(report.DataNodes) > 0:
		f.judgePaths("DataNodes", answering, true, "start the DataNode or open its port; if nodes can reach it only by name, set dfs.client.use.datanode.hostname")
		f.judgeNames(answering, report.DataNodes)
	}
}

func skewLevel(skew time.Duration) Level {
	switch {
	case skew.Abs() > harmfulSkew:
		return Fault
	case skew.Abs() > noticeableSkew:
		return Warning
	}
	return OK
}

// judgeNodes returns the nodes that answered.
func (f *Findings) judgeNodes(report checkup.Report) (answering []checkup.Node) {
	c := f.check("nodes")
	if len(report.Nodes) == 0 {
		c.add(Fault, fmt.Sprintf("start 'bobbin nm' beside each DataNode; if it runs, its log says why it cannot reach %s", keys.RMTrackerAddress.Name), "none has registered")
	}
	for _, n := range report.Nodes {
		switch {
		case n.State == string(client.NodeLost):
			c.add(Warning, "start 'bobbin nm' there again, or exclude the node", "%s is lost", n.Address)
			continue
		case n.Error != "":
			c.add(Fault, fmt.Sprintf("open the port, or set %s to a name that the ResourceManager can reach", keys.NMHostname.Name), "%s", n.Error)
			continue
		case n.State == string(client.NodeUnhealthy):
			c.add(Fault, "mend that, and the node returns by itself", "%s is unhealthy: %s", n.Address, n.Health)
		case n.Refusal != "":
			c.add(Fault, "do as it says; docs/isolation.md tells whose containers a node runs", "%s would not run your containers: %s", n.Address, n.Refusal)
		case n.Version != report.Version:
			c.add(Warning, "install one version everywhere", "%s runs Bobbin %s, and the ResourceManager %s", n.Address, n.Version, report.Version)
		}
		answering = append(answering, n)
	}
	c.otherwise("%s, healthy and willing to run your containers", english.Plural(len(answering), "node", ""))
	return answering
}

// judgePaths makes one finding of each address that some nodes cannot reach.
func (f *Findings) judgePaths(name string, nodes []checkup.Node, toDataNodes bool, fix string) {
	c, tried := f.check(name), 0
	failed, cutOff := map[string]checkup.Trial{}, map[string][]string{}
	for _, n := range nodes {
		for _, trial := range n.Trials {
			if (trial.Listener == checkup.OfDataNode) != toDataNodes {
				continue
			}
			if tried++; trial.Error != "" {
				failed[trial.Address], cutOff[trial.Address] = trial, append(cutOff[trial.Address], n.Address)
			}
		}
	}
	for _, address := range slices.Sorted(maps.Keys(failed)) {
		c.add(Fault, fix, "%s cannot reach the %s port at %s: %s", some(cutOff[address]), failed[address].Listener, address, failed[address].Error)
	}
	c.otherwise("%s tried, and open", english.Plural(tried, "path", ""))
}

func (f *Findings) judgeNames(nodes []checkup.Node, dataNodes []checkup.DataNode) {
	var hosts, unserved []string
	var replicas []task.Replica
	for _, n := range nodes {
		hosts = append(hosts, n.Host)
	}
	for _, d := range dataNodes {
		replicas = append(replicas, task.Replica{Host: d.Host, IP: d.IP})
	}
	alone, unmatched := placement.Unmatched(hosts, replicas)
	for _, r := range unmatched {
		unserved = append(unserved, fmt.Sprintf("%s (%s)", r.Host, r.IP))
	}
	// A node that matches none is no sign by itself: the DataNodes found may not be all.
	c := f.check("locality")
	if len(unserved) > 0 && len(alone) > 0 {
		c.add(Warning, fmt.Sprintf("set %s on each node to the name or the address of the DataNode beside it", keys.NMHostname.Name),
			"no map will count as local on %s, since no DataNode has such a name; the DataNodes with no node are %s", some(alone), some(unserved))
	} else if len(unserved) > 0 {
		c.add(Warning, "run 'bobbin nm' there", "no node is beside the DataNodes %s, so their blocks are read over the network", some(unserved))
	}
	c.otherwise("each of %s has a node of its name", english.Plural(len(dataNodes), "DataNode", ""))
}
