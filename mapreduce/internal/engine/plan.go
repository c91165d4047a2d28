package engine

import (
	"fmt"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// ReducerCount is the key that sets the number of reducers.
var ReducerCount = conf.Int("mapreduce.job.reduces", -1,
	"The number of reducers. With 0 the maps write the output. With -1 it suits the input and the cluster.")

const (
	// leastPerReducer is the least input that is worth another output file.
	leastPerReducer = 32 * mib
	// On one node, a reducer gets about a block of input, in up to so many waves.
	localPerReducer = 128 * mib
	localWaves      = 8
)

// Reducers returns how many reducers a job has. Unless the configuration says,
// they fill whole waves of workers, and are enough for each to keep what it
// fetches in memory. A job that shrinks its input, by a combiner, gets one wave.
func Reducers(c *conf.Config, input int64, cluster task.Cluster, memoryMB int, shrinks bool) (int, error) {
	switch n := ReducerCount.Get(c); {
	case n < -1 || n > split.MaxTasks:
		return 0, c.Invalid(ReducerCount.Name, fmt.Errorf("a job has from 0 to %d reducers", split.MaxTasks))
	case n >= 0:
		return n, nil
	}
	workers := int64(cluster.Workers)
	if few := input/leastPerReducer + 1; few < workers {
		return int(few), nil
	}
	if shrinks {
		return cluster.Workers, nil
	}
	const usualCompression = 2
	waves := input/(workers*int64(NewBudget(c, memoryMB).Fetch)*usualCompression) + 1
	if cluster.Nodes == 1 {
		// Only the first wave fetches while the maps run, which gains nothing with no
		// network to wait for. Later waves reuse its memory, which costs less than fresh pages.
		waves = max(waves, min(input/(workers*localPerReducer)+1, localWaves))
	}
	return int(min(waves*workers, split.MaxTasks)), nil
}

// Briefing is what the master tells every map.
type Briefing struct {
	// Cuts, if there are any, partition records by key range.
	Cuts [][]byte
	// PlainBytes is the most output that a map leaves uncompressed.
	PlainBytes int64
}

// PlainBytes is each map's share of the output that is not worth compressing:
// as much as a lone node can keep in memory, if its reducers read that where it lies.
func PlainBytes(c *conf.Config, cluster task.Cluster, maps int) int64 {
	if cluster.Nodes != 1 || !readLocal.Get(c) || compress.IsSet(c) || codecName.IsSet(c) {
		return 0
	}
	return int64(cluster.Workers) * int64(keys.MapMemoryMB.Get(c)) * mib / int64(max(maps, 1))
}
