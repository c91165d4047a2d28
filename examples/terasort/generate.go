package terasort

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"

	mr "github.com/bobbin/bobbin/mapreduce"
)

// The counter in which Gen leaves the low 64 bits of its rows' checksum.
const (
	CounterGroup    = "org.apache.hadoop.examples.terasort.TeraGen$Counters"
	ChecksumCounter = "CHECKSUM"
)

var (
	rowCount = mr.NewParam[int64]("mapreduce.terasort.num-rows", 0)
	mapCount = mr.NewParam[int64]("mapreduce.job.maps", 0)
)

// Gen generates rows.
var Gen = mr.MapOnly("teragen", mr.Generator[rowRange, []byte]{Plan: planRanges, Read: generate}, cutKey).
	Output(mr.RawOutput)

// Generate writes so many rows to a directory.
func Generate(ctx context.Context, session *mr.Session, rows int64, out string) (*mr.Result, error) {
	return session.Run(ctx, Gen, mr.Args{Output: out, Params: []mr.Setting{rowCount.Is(rows)}})
}

type rowRange struct{ First, End int64 }

// planRanges gives each worker a range, unless that would be tiny, or so large that a retry hurts.
func planRanges(t *mr.Task, workers int) ([]rowRange, error) {
	const fewestRows, mostRows, mostMaps = 100_000, 100_000_000, 1_000_000
	rows, maps := rowCount.Get(t), mapCount.Get(t)
	if maps <= 0 {
		maps = max(min(int64(workers), rows/fewestRows), rows/mostRows, 1)
	}
	if rows < 0 || maps > mostMaps {
		return nil, fmt.Errorf("cannot generate %d rows in %d maps", rows, maps)
	}
	ranges := make([]rowRange, maps)
	var first int64
	for i := range ranges {
		end := min(int64(math.Ceil(float64(rows)*float64(i+1)/float64(maps))), rows)
		ranges[i], first = rowRange{first, end}, end
	}
	return ranges, nil
}

func generate(t *mr.Task, r rowRange, each func([]byte) error) error {
	var checksum, done int64
	for row := range makeRows(r) {
		checksum += int64(crc32.ChecksumIEEE(row))
		if err := each(row); err != nil {
			return err
		}
		if done++; done%(1<<16) == 0 {
			t.SetProgress(float64(done) / float64(r.End-r.First))
		}
	}
	t.Counter(CounterGroup, ChecksumCounter).Add(checksum)
	return nil
}
