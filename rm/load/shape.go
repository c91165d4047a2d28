package load

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/rm/client"
)

const (
	slotsPerNode     = 8
	nodesPerApp      = 5
	appsPerQueue     = 10
	queuesPerParent  = 10
	usersPerQueue    = 2
	containersPerApp = slotsPerNode * nodesPerApp

	// nodesPerQueue is the size of the smallest cluster. The others are multiples of it.
	nodesPerQueue = nodesPerApp * appsPerQueue

	// In its turn, a master releases so many of its containers.
	releasesPerTurn = 10
)

var (
	slot     = client.Resource{MemoryMB: 1024, VCores: 1}
	nodeSize = client.Resource{MemoryMB: slotsPerNode * slot.MemoryMB, VCores: slotsPerNode * slot.VCores}
)

// clusterShape is a full cluster in which every application waits for as much again as its share.
// Applications and queues grow with the nodes. The queues are two levels deep, and equal.
type clusterShape struct {
	Scheduler string // capacity or fair
	Nodes     int    // a multiple of nodesPerQueue
}

// applications is the number of masters.
func (s clusterShape) applications() int { return s.Nodes / nodesPerApp }

// queues is the number of queues that hold applications.
func (s clusterShape) queues() int { return s.Nodes / nodesPerQueue }

// hostOf is an address, which needs no lookup. Nothing connects to it.
func hostOf(node int) string {
	return netip.AddrFrom4([4]byte{127, byte(1 + node>>16), byte(node >> 8), byte(node)}).String()
}

func userOf(app int) string { return fmt.Sprint("user", app%usersPerQueue) }

func queueOf(app int) string {
	queue := app / appsPerQueue
	return fmt.Sprintf("root.p%d.q%d", queue/queuesPerParent, queue)
}

// configure writes both schedulers' files in dir, and returns the configuration of a ResourceManager on loopback.
func (s clusterShape) configure(dir string) (*conf.Config, error) {
	const origin = "the benchmark"
	capacity := conf.New()
	set := func(queue, key, value string) { capacity.Set("yarn.scheduler.capacity."+queue+"."+key, value, origin) }
	var fair strings.Builder
	var parents []string
	for first := 0; first < s.queues(); first += queuesPerParent {
		parent := fmt.Sprint("p", len(parents))
		parents = append(parents, parent)
		count := min(queuesPerParent, s.queues()-first)
		fmt.Fprintf(&fair, "<queue name=%q><weight>%d</weight>", parent, count)
		var leaves []string
		for i := range count {
			leaf := fmt.Sprint("q", first+i)
			leaves = append(leaves, leaf)
			fmt.Fprintf(&fair, "<queue name=%q/>", leaf)
			path := "root." + parent + "." + leaf
			set(path, "capacity", "1w")
			set(path, "ordering-policy", "fair")
			set(path, "user-limit-factor", "2")
		}
		fair.WriteString("</queue>")
		set("root."+parent, "capacity", fmt.Sprint(count, "w"))
		set("root."+parent, "queues", strings.Join(leaves, ","))
	}
	set("root", "queues", strings.Join(parents, ","))

	site := conf.New()
	site.Set("yarn.resourcemanager.scheduler.class", s.Scheduler, origin)
	for _, address := range []conf.Key[string]{keys.RMAddress, keys.RMSchedulerAddress, keys.RMTrackerAddress} {
		address.Set(site, "127.0.0.1:0")
	}
	for name, c := range map[string]*conf.Config{"yarn-site.xml": site, "capacity-scheduler.xml": capacity} {
		var text bytes.Buffer
		if err := errors.Join(c.WriteXML(&text), os.WriteFile(filepath.Join(dir, name), text.Bytes(), 0o644)); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "fair-scheduler.xml"), []byte("<allocations>"+fair.String()+"</allocations>"), 0o644); err != nil {
		return nil, err
	}
	return conf.Load(dir)
}
