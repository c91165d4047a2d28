package placement

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/mrappmaster/task"
)

const defaultRack = "/default-rack"

// host is a machine.
type host struct {
	index   int32
	name    string
	rack    *rack
	local   queue // the tasks whose data it holds
	waiting int   // how many of those wait
	started int   // attempts, ever
	nodes   []*node
	workers []*worker

	// The job's remote reads into the host, and those expected out of it.
	inbound, outbound float64
}

type rack struct {
	name  string
	local queue // the tasks whose data is in it
}

// atlas finds the one host behind its short name, full name and address.
type atlas struct {
	hosts    []*host
	racks    map[string]*rack
	replicas map[task.Replica]*host
	// A spelling that several hosts share maps to nil.
	spellings  map[string]*host
	shortNames map[string]*host // of the hosts known by a full name
}

func newAtlas() atlas {
	return atlas{
		racks:      map[string]*rack{},
		replicas:   map[task.Replica]*host{},
		spellings:  map[string]*host{},
		shortNames: map[string]*host{},
	}
}

func (a *atlas) newHost(name, rackName string) *host {
	rackName = cmp.Or(rackName, defaultRack)
	if a.racks[rackName] == nil {
		a.racks[rackName] = &rack{name: rackName}
	}
	h := &host{index: int32(len(a.hosts)), name: name, rack: a.racks[rackName]}
	a.hosts = append(a.hosts, h)
	return h
}

// ofReplica returns a DataNode's host. Every replica is seen before any node.
func (a *atlas) ofReplica(r task.Replica) *host {
	if h := a.replicas[r]; h != nil {
		return h
	}
	h := a.newHost(cmp.Or(r.Host, r.IP), r.Rack)
	a.replicas[r] = h
	name := canonical(r.Host)
	claim(a.spellings, name, h)
	claim(a.spellings, canonical(r.IP), h)
	claim(a.shortNames, shortName(name), h)
	return h
}

// ofNode returns a NodeManager's host. Two full names match only if they are
// equal, since a.east and a.west are different machines.
func (a *atlas) ofNode(n Node) *host {
	name := canonical(n.Host)
	h := cmp.Or(a.spellings[name], a.shortNames[name], a.spellings[shortName(name)])
	if h == nil {
		h = a.newHost(n.Host, n.Rack)
		claim(a.spellings, name, h)
	}
	return h
}

func claim(names map[string]*host, name string, h *host) {
	if owner, taken := names[name]; taken && owner != h {
		names[name] = nil
	} else if name != "" {
		names[name] = h
	}
}

func canonical(name string) string {
	if addr, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return addr.Unmap().String()
	}
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	if name == "localhost" {
		return "127.0.0.1"
	}
	return name
}

// shortName returns the first label of a full name, and "" for anything else.
func shortName(name string) string {
	short, _, isFull := strings.Cut(name, ".")
	if _, err := netip.ParseAddr(name); err == nil || !isFull {
		return ""
	}
	return short
}

// holders returns the hosts that have at least half of a split, or failing
// that the largest share of it.
func (a *atlas) holders(split task.Split) []*host {
	var hosts []*host
	var total, most int64
	held := map[*host]int64{}
	for _, block := range split.Blocks {
		total += block.Size
		for _, replica := range block.Replicas {
			h := a.ofReplica(replica)
			if _, seen := held[h]; !seen {
				hosts = append(hosts, h)
			}
			held[h] += block.Size
			most = max(most, held[h])
		}
	}
	return slices.DeleteFunc(hosts, func(h *host) bool { return held[h] < min(most, (total+1)/2) })
}
