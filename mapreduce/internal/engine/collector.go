package engine

import (
	"fmt"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/codec"
	"github.com/bobbin/bobbin/mapreduce/internal/offheap"
	"github.com/bobbin/bobbin/mapreduce/internal/record"
	"github.com/bobbin/bobbin/mapreduce/internal/sorter"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/shuffle"
)

// Attempt is a task attempt with what the engine needs around it.
type Attempt struct {
	*task.Attempt
	Conf      *conf.Config
	LocalDirs []string
}

// localDir spreads attempts over the node's disks, and moves a retry to the next.
func (a Attempt) localDir() string {
	return a.LocalDirs[int(a.ID.Task.Index+a.ID.Seq)%len(a.LocalDirs)]
}

// Combiner rewrites one partition's sorted records. It must write in key order.
type Combiner func(in record.Source, write func(key, value []byte)) error

// Collector turns a map's records into its output.
//
// A spill holds a run per partition. A partition's segment is its runs from all
// spills, copied as they are: the reducer merges them with all the others, so
// a record is compressed once however often the buffer fills.
type Collector struct {
	// Combine, if not nil, runs over the buffer each time it has been sorted.
	Combine Combiner

	Briefing
	attempt Attempt
	codec   shuffle.Codec
	memory  []byte
	buffer  *sorter.Buffer

	spillFile   *os.File
	spillWriter *shuffle.Writer
	spills      [][]shuffle.Extent // by partition

	combined []byte
	written  int64
}

// NewCollector returns a Collector whose buffer has the given size. Close it.
func NewCollector(attempt Attempt, size int) (*Collector, error) {
	briefing, err := codec.Unmarshal[Briefing](attempt.Shared)
	if err != nil {
		return nil, err
	}
	codec, err := mapOutputCodec(attempt.Conf)
	if err != nil {
		return nil, err
	}
	memory, err := offheap.Get(size)
	if err != nil {
		return nil, err
	}
	return &Collector{Briefing: briefing, attempt: attempt, codec: codec, memory: memory, buffer: sorter.New(memory)}, nil
}

// Add copies a record in. With Cuts, or with one reducer, the partition is ignored.
func (c *Collector) Add(partition int, key, value []byte) error {
	if c.buffer.Add(partition, key, value) {
		return nil
	}
	return c.spillAndAdd(partition, key, value)
}

func (c *Collector) spillAndAdd(partition int, key, value []byte) error {
	if c.buffer.Len() > 0 {
		if err := c.spill(); err != nil {
			return err
		}
	}
	if size := len(key) + len(value); size > shuffle.MaxBlockSize-record.MaxHeaderSize || !c.buffer.Add(partition, key, value) {
		return &task.Failure{Permanent: true, Message: fmt.Sprintf(
			"a record of %s is too large: the limit is the sort buffer's %s, which %s sets, and at most 1 GiB",
			humanize.IBytes(uint64(size)), humanize.IBytes(uint64(len(c.memory))), keys.MapMemoryMB.Name)}
	}
	return nil
}

func (c *Collector) spill() (err error) {
	if c.spillFile == nil {
		if c.spillFile, err = shuffle.ScratchFile(c.attempt.localDir()); err != nil {
			return err
		}
		c.spillWriter, c.spills = shuffle.NewWriter(c.spillFile, c.codec), make([][]shuffle.Extent, c.attempt.Reducers)
	}
	for partition, sorted := range c.sort() {
		if sorted.Len() == 0 {
			continue
		}
		if err := c.writeRun(c.spillWriter, &sorted); err != nil {
			return err
		}
		c.spills[partition] = append(c.spills[partition], c.spillWriter.Cut())
	}
	c.buffer.Reset()
	c.attempt.Counters.Add(counters.MapSpills, 1)
	return c.spillWriter.Flush()
}

func (c *Collector) sort() []sorter.Sorted {
	if len(c.Cuts) == c.attempt.Reducers-1 {
		return c.buffer.SortAndCut(c.Cuts)
	}
	return c.buffer.Sort(c.attempt.Reducers)
}

func (c *Collector) writeRun(w *shuffle.Writer, sorted *sorter.Sorted) error {
	defer w.EndRun()
	c.attempt.Progress.Beat()
	if c.Combine != nil && sorted.Len() > 0 {
		return c.Combine(sorted, func(key, value []byte) {
			c.combined = record.Append(c.combined[:0], key, value)
			c.written++
			w.Append(c.combined)
		})
	}
	c.written += int64(sorted.Len())
	for stored := sorted.NextStored(); stored != nil; stored = sorted.NextStored() {
		w.Append(stored)
	}
	return nil
}

// Finish writes the map's output.
func (c *Collector) Finish() (task.Result, error) {
	codec := c.codec
	if c.spillFile == nil && int64(c.buffer.Size()) <= c.PlainBytes {
		codec = shuffle.None
	}
	output, err := shuffle.CreateOutput(c.attempt.localDir(), c.attempt.ID, codec)
	if err != nil {
		return task.Result{}, err
	}
	complete := false
	defer func() { // also when a combiner panics
		if !complete {
			output.Discard()
		}
	}()
	for partition, sorted := range c.sort() {
		if c.spillFile != nil {
			for _, extent := range c.spills[partition] {
				output.Copy(c.spillFile, extent)
			}
		}
		if err := c.writeRun(output.Writer, &sorted); err != nil {
			return task.Result{}, err
		}
		output.EndSegment()
	}
	size, err := output.Close()
	if err != nil {
		return task.Result{}, err
	}
	complete = true
	c.attempt.Counters.Add(counters.SpilledRecords, c.written)
	c.attempt.Counters.Add(counters.MapMaterializedBytes, size)
	digest := output.Digest()
	if c.spillFile != nil {
		digest += 3 * c.spillWriter.Digest() // the factor tells the two apart
	}
	return task.Result{Digest: digest}, nil
}

// Close frees the buffer and the spills.
func (c *Collector) Close() {
	offheap.Put(c.memory)
	if c.spillFile != nil {
		_ = c.spillFile.Close() // nameless, and no longer needed
	}
}
