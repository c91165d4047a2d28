package core

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// amnestyAfter is how long a job with a blacklist goes without any worker before
// it concludes that the other hosts have no room, and drops the list.
const amnestyAfter = 5 * time.Second

// sites is the nodes and hosts that a job has heard of.
type sites struct {
	nodes        map[string]*node
	remembered   map[string]*node // those that only an earlier master has heard of
	stranded     []*node          // lost, perhaps with output that no reducer has needed since
	listed       bool             // the ResourceManager names every usable node
	hosts        map[string]*host
	reducerNodes int // those with a worker that is large enough for a reducer

	blacklist []string
	staffed   time.Time // when the job was last seen to have a worker
	amnesty   bool
}

// host is a machine. It is what YARN blacklists, though it may run several nodes.
type host struct {
	name        string
	nodes       []*node
	failures    int
	blacklisted bool
}

type node struct {
	Node
	host    *host
	lost    bool
	shuffle string
	outputs []*attempt // the maps that succeeded here
	dropped []*attempt // and those that were given up when it was lost

	reducerWorkers, offered int
}

func (n *node) usable() bool { return !n.lost && !n.host.blacklisted }

// employ counts a worker's arrival or departure.
func (s *sites) employ(n *node, w *worker, delta int) {
	if w.reduces {
		s.reducerNodes -= min(n.reducerWorkers, 1)
		n.reducerWorkers += delta
		s.reducerNodes += min(n.reducerWorkers, 1)
	}
}

func (j *Job) nodeOf(spec Node) *node {
	s := &j.sites
	if s.nodes[spec.ID] == nil {
		n := s.recall(spec)
		delete(s.remembered, spec.ID)
		n.Node, s.nodes[spec.ID] = spec, n
		n.host.nodes = append(n.host.nodes, n)
	}
	return s.nodes[spec.ID]
}

// recall returns a node without making it a place for workers.
func (s *sites) recall(spec Node) *node {
	if n := cmp.Or(s.nodes[spec.ID], s.remembered[spec.ID]); n != nil {
		return n
	}
	if s.hosts[spec.Host] == nil {
		s.hosts[spec.Host] = &host{name: spec.Host}
	}
	s.remembered[spec.ID] = &node{Node: spec, host: s.hosts[spec.Host]}
	return s.remembered[spec.ID]
}

// advertise tells the placers whether they may use a node.
func (j *Job) advertise(n *node) {
	for _, p := range j.phases() {
		p.placer.AddNode(j.now, n.Node)
		if !n.usable() {
			p.placer.RemoveNode(j.now, n.ID)
		}
	}
	j.asks.stale = true
}

func (e NodeChanged) apply(j *Job) {
	n := j.nodeOf(e.Node)
	n.lost, n.Slots = !e.Usable, e.Node.Slots
	j.advertise(n)
	if e.Usable {
		j.reviveOutputs(n)
		return
	}
	for _, w := range j.crew.sorted() {
		if w.node == n {
			j.dismiss(w, "node "+n.ID+" was lost")
		}
	}
	j.sites.stranded = append(j.sites.stranded, n)
}

func (j *Job) blameHost(h *host) {
	s := &j.sites
	h.failures++
	if h.blacklisted || s.amnesty || j.settings.HostFailures <= 0 || h.failures < j.settings.HostFailures {
		return
	}
	// Nodes that the job has not heard of are taken to be usable, and on other hosts.
	total := max(j.cluster.Nodes, len(s.nodes))
	listed, others := 0, total
	for _, n := range s.nodes {
		if n.host.blacklisted {
			listed++
		}
		if n.host == h || !n.usable() {
			others--
		}
	}
	if others == 0 || listed*100 >= j.settings.BlacklistPercent*total {
		return
	}
	s.staffed = j.now
	j.setBlacklisted(true, h)
}

// checkStarvation lifts a blacklist that leaves the job nowhere to run.
func (j *Job) checkStarvation() {
	s := &j.sites
	if len(j.crew.workers) > 0 {
		s.staffed = j.now
	} else if len(s.blacklist) > 0 && j.now.Sub(s.staffed) >= amnestyAfter {
		s.amnesty = true
		var listed []*host
		for _, name := range s.blacklist {
			listed = append(listed, s.hosts[name])
		}
		j.setBlacklisted(false, listed...)
	}
}

func (j *Job) setBlacklisted(blacklisted bool, hosts ...*host) {
	s := &j.sites
	for _, h := range hosts {
		h.blacklisted = blacklisted
		for _, n := range h.nodes {
			j.advertise(n)
		}
	}
	s.blacklist = slices.DeleteFunc(slices.Sorted(maps.Keys(s.hosts)), func(name string) bool { return !s.hosts[name].blacklisted })
	j.emit(Blacklist{s.blacklist})
}
