package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bobbin/bobbin/mrappmaster/placement"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// A worker takes between so many seconds from its grant to its first request.
const minStart, maxStart = 0.1, 0.25

// world is one draw of a Setting. Hosts are known by index: nodes come first.
type world struct {
	Setting
	seed     uint64
	nodes    []placement.Node
	slowness []float64 // by node
	splits   []task.Split
	holders  [][]int   // by task
	cost     []float64 // by task: seconds on an ordinary node, with local data
	bend     []float64 // by task: it reports its true progress to this power
}

func (s Setting) hosts() int { return s.Nodes + s.StorageOnly }

func (s Setting) rackOf(host int) int { return host % s.Racks }

// draw makes a world. Data has a generator of its own, so that a change of
// replication leaves everything else as it was.
func (s Setting) draw(seed uint64) *world {
	w := &world{Setting: s, seed: seed}
	random, layout := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	replicas := make([]task.Replica, s.hosts())
	for i := range replicas {
		replicas[i] = task.Replica{Host: fmt.Sprintf("h%d", i), Rack: fmt.Sprintf("/r%d", s.rackOf(i))}
	}
	for _, r := range replicas[:s.Nodes] {
		w.nodes = append(w.nodes, placement.Node{ID: r.Host + ":1", Host: r.Host, Rack: r.Rack, Slots: slotsPerNode})
		w.slowness = append(w.slowness, math.Pow(1+s.Uneven, random.Float64()-0.5))
	}
	w.slowness[0] *= max(s.Straggler, 1)
	for i := range s.Maps {
		size := int64(blockSize)
		if s.Ragged && random.IntN(3) == 0 {
			size = 1 + random.Int64N(blockSize)
		}
		hidden := math.Exp(random.NormFloat64() * max(s.Misleading, 0.03))
		w.cost = append(w.cost, s.MapTime*hidden*(0.02+0.98*float64(size)/blockSize))
		w.bend = append(w.bend, math.Exp(random.NormFloat64()*s.Misleading))

		holders := s.drawHolders(layout, i)
		block := task.Block{Size: size}
		for _, h := range holders {
			block.Replicas = append(block.Replicas, replicas[h])
		}
		w.holders = append(w.holders, holders)
		w.splits = append(w.splits, task.Split{Size: size, Blocks: []task.Block{block}})
	}
	return w
}

// drawHolders places a block as HDFS does: on its writer, then on two hosts of
// another rack. The paper's writers take turns; others are drawn at random.
func (s Setting) drawHolders(random *rand.Rand, block int) []int {
	hosts := s.hosts()
	var holders []int
	if s.Paper {
		holders = append(holders, block*hosts/s.Maps)
	}
	for len(holders) < s.Replication {
		h := random.IntN(hosts)
		if random.Float64() < s.Skew {
			h = random.IntN(hosts / 5)
		}
		wrongRack := s.Racks > 1 &&
			(len(holders) == 1 && s.rackOf(h) == s.rackOf(holders[0]) || len(holders) == 2 && s.rackOf(h) != s.rackOf(holders[1]))
		if !wrongRack && !slices.Contains(holders, h) {
			holders = append(holders, h)
		}
	}
	return holders
}

// lowerBound is a time that no schedule beats: every map is local, every worker
// starts as early as any can, and the job has the fastest slots that it may.
func (w *world) lowerBound() float64 {
	var slots []float64
	for _, slowness := range w.slowness {
		slots = append(slots, slices.Repeat([]float64{slowness}, slotsPerNode)...)
	}
	slices.Sort(slots)
	if w.Share > 0 {
		slots = slots[:w.Share]
	}
	var work, speed float64
	for _, cost := range w.cost {
		work += cost
	}
	for _, slowness := range slots {
		speed += 1 / slowness
	}
	// Some slot runs at least its share of the tasks, rounded up.
	var busiest float64
	for _, cost := range slices.Sorted(slices.Values(w.cost))[:(w.Maps+len(slots)-1)/len(slots)] {
		busiest += cost
	}
	return minStart + max(work/speed, slots[0]*max(busiest, slices.Max(w.cost)))
}
