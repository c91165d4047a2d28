package split

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// The keys that size splits.
var (
	MinSize = conf.Size("mapreduce.input.fileinputformat.split.minsize", 0,
		"The least that a file is cut into. Above the block size it makes fewer maps, which read from several blocks.")
	MaxSize = conf.Size("mapreduce.input.fileinputformat.split.maxsize", 0,
		"The most input for one map. With 0 it is a block, or 512 MiB for a job with a combiner on one node, or less if workers would otherwise be idle.")
	Maps = conf.Int("mapreduce.job.maps", 0,
		"A wish for at least so many maps. With 0 the number suits the input and the cluster.")
)

// MaxTasks bounds the maps, and the reducers, of a job.
const MaxTasks = 1_000_000

const (
	// usualSize is the size of a split where no block size says otherwise.
	usualSize = 128 << 20
	largeSize = 4 * usualSize
	// smallestSize is the least input that is worth another worker.
	smallestSize = 8 << 20
	// openCost is what opening a file costs, as bytes that could be read in that time.
	openCost = 128 << 10
)

// Goal is what splits are sized for.
type Goal struct {
	Workers int
	// Large asks for few splits, which take no heed of blocks. It suits a cluster of
	// one node, and a job whose combiner does better the more input it sees.
	Large bool
}

// Cut divides files among maps, largest split first.
func Cut(c *conf.Config, files []hdfsclient.FileInfo, goal Goal, divisible func(hdfsclient.FileInfo) bool) ([]Split, error) {
	var total int64
	for _, file := range files {
		total += file.Size + openCost
	}
	workers, usual := int64(goal.Workers), int64(usualSize)
	if goal.Large {
		usual = largeSize
	}
	// Where no blocks dictate, make whole waves of equal splits.
	waves := ceilDiv(total, workers*usual)
	even := max(ceilDiv(total, workers*max(waves, 1)), smallestSize)
	limit := max(ceilDiv(total, workers), smallestSize)
	if wish := int64(Maps.Get(c)); wish > 0 {
		limit = ceilDiv(total-int64(len(files))*openCost, wish)
	}
	if size := MaxSize.Get(c); size > 0 {
		limit = min(limit, size)
	}
	least := MinSize.Get(c)
	bounded := func(size int64) int64 { return max(least, min(limit, size), 1) }

	var splits, small []Split
	for _, file := range files {
		size := bounded(even)
		if !file.Path.IsLocal() && !goal.Large {
			size = bounded(file.BlockSize)
		}
		switch {
		case file.Size+openCost <= bounded(even)/2 && file.Size <= size/2:
			small = append(small, Of(file, 0, file.Size, divisible(file)))
		case !divisible(file):
			splits = append(splits, Of(file, 0, file.Size, false))
		case int64(len(splits))+file.Size/size > MaxTasks:
			return nil, fmt.Errorf("splits of %d bytes would make more than %d maps: raise %s", size, MaxTasks, MinSize.Name)
		default:
			splits = append(splits, Evenly(file, size)...)
		}
	}
	splits = append(splits, pack(small, bounded(even))...)
	LargestFirst(splits)
	return splits, nil
}

// Evenly cuts a file into splits of a size. The last may be a tenth larger, which spares a sliver.
func Evenly(file hdfsclient.FileInfo, size int64) []Split {
	var splits []Split
	start := int64(0)
	for ; float64(file.Size-start)/float64(size) > 1.1; start += size {
		splits = append(splits, Of(file, start, start+size, true))
	}
	return append(splits, Of(file, start, file.Size, true))
}

// LargestFirst orders splits so that the longest maps start first.
func LargestFirst(splits []Split) {
	slices.SortStableFunc(splits, func(a, b Split) int { return cmp.Compare(Size(b.Parts), Size(a.Parts)) })
}

// pack joins small splits into ones of about the given size, each with its data
// on one host. What is left over on the hosts is joined rack by rack.
func pack(small []Split, size int64) []Split {
	byHost := map[task.Replica][]Split{}
	load := map[task.Replica]int64{}
	for _, split := range small {
		var host task.Replica
		if len(split.Blocks) > 0 && len(split.Blocks[0].Replicas) > 0 {
			host = slices.MinFunc(split.Blocks[0].Replicas, func(a, b task.Replica) int { return cmp.Compare(load[a], load[b]) })
		}
		byHost[host] = append(byHost[host], split)
		load[host] += cost(split)
	}
	var packed, leftover []Split
	for _, host := range slices.SortedFunc(maps.Keys(byHost), func(a, b task.Replica) int {
		return cmp.Or(cmp.Compare(a.Rack, b.Rack), cmp.Compare(a.Host, b.Host))
	}) {
		if load[host] < size/4 {
			leftover = append(leftover, byHost[host]...)
		} else {
			packed = append(packed, join(byHost[host], size)...)
		}
	}
	return append(packed, join(leftover, size)...)
}

// join makes the fewest equal splits of at most about size, keeping the parts' order.
func join(small []Split, size int64) []Split {
	var total, done int64
	for _, split := range small {
		total += cost(split)
	}
	joined := make([]Split, ceilDiv(total, size))
	for _, split := range small {
		into := &joined[done/ceilDiv(total, int64(len(joined)))]
		into.Parts, into.Blocks = append(into.Parts, split.Parts...), append(into.Blocks, split.Blocks...)
		done += cost(split)
	}
	return slices.DeleteFunc(joined, func(s Split) bool { return s.Parts == nil })
}

func cost(split Split) int64 { return Size(split.Parts) + openCost*int64(len(split.Parts)) }

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
