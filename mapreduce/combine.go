package mapreduce

import (
	"bytes"
	"fmt"
	"slices"
	"unsafe"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mapreduce/internal/codec"
	"github.com/bobbin/bobbin/mapreduce/internal/combine"
	"github.com/bobbin/bobbin/mapreduce/internal/offheap"
	"github.com/bobbin/bobbin/mapreduce/internal/record"
)

// leastTableMemory is the least in which hash tables are worth having.
const leastTableMemory = 1 << 20

// combining is a combiner in the way of a map's output. A record takes the first of three ways that is open to it:
//
//  1. While the map has emitted only one value, as a job that counts does, a short key is just counted.
//  2. While keys repeat, a small value waits in a hash table, with others of its key.
//  3. Any other is combined once it has been sorted.
type combining[K, V any] struct {
	*mapOutput[K, V]
	combiner Reducer[K, V, K, V]
	// The combiner runs in the middle of an Emit, whose encoded record must survive it.
	own     *recordCodec[K, V]
	in, out *tally

	counts       *combine.Counts // nil unless it is in use
	countsMemory []byte          // nil once the first value has been seen
	onlyValue    V
	copies       []V // of onlyValue

	table  *combine.Table // nil once it has been given up
	packer codec.Codec[V] // of its values

	drainedAt int64 // how many records had been emitted at the last drain

	// One call of the combiner.
	group, lent []byte
	unpacked    []V
	values      Values[V]
	capture     Out[K, V]
	kept        combine.Values
}

// combineBy returns what the mapper is to emit to, and a function to call after its last record.
func (m *mapOutput[K, V]) combineBy(combiner Reducer[K, V, K, V]) (emit func(K, V), drain func(), err error) {
	c := &combining[K, V]{
		mapOutput: m, combiner: combiner,
		in: m.task.tally(counters.CombineInputRecords), out: m.task.tally(counters.CombineOutputRecords),
	}
	if c.own, err = m.shape.newCodec(); err != nil {
		return nil, nil, err
	}
	if m.shape.sortValues || m.memory/2 < leastTableMemory {
		m.combineSorted = c.combineSorted
		return m.emit, func() {}, nil
	}
	if c.packer, err = codecFor(m.shape.valueCodec, codec.Use{}); err != nil {
		return nil, nil, err
	}
	memory, err := offheap.Get(m.memory / 2)
	if err != nil {
		return nil, nil, err
	}
	m.task.Defer(func() error {
		offheap.Put(memory)
		return nil
	})
	m.memory -= len(memory)
	tableSize := len(memory)
	if codec.Flat[V]() && unsafe.Sizeof(c.onlyValue) <= 8 {
		tableSize = len(memory) * 2 / 3 &^ 0xfff // whole pages
		c.countsMemory = memory[tableSize:]
	}
	c.table = combine.NewTable(memory[:tableSize], c.shrink)
	c.values, c.capture = Values[V]{task: m.task}, Out[K, V]{m.task, c.keep}
	return c.emitter(), func() { c.drain() }, nil
}

// emitter returns a closure, since a method value would add a call for each record.
// If it were inlined, the calls within the closure would not be.
//
//go:noinline
func (c *combining[K, V]) emitter() func(K, V) {
	records, task, raw := c.records, c.task, c.codec.key.Raw
	return func(key K, value V) {
		var group []byte
		if raw {
			group = codec.Bytes(&key)
		} else {
			group = c.codec.encodeKey(key)
		}
		if c.counts == nil || !sameBits(&value, &c.onlyValue) || !c.counts.Add(group) {
			c.add(group, value)
		}
		records.n++
		task.checkpoint()
	}
}

// sameBits compares two values that hold no pointers.
func sameBits[V any](a, b *V) bool {
	if unsafe.Sizeof(*a) == 8 { // the usual size, which is worth sparing a call
		return *(*[8]byte)(unsafe.Pointer(a)) == *(*[8]byte)(unsafe.Pointer(b))
	}
	return unsafe.String((*byte)(unsafe.Pointer(a)), unsafe.Sizeof(*a)) == unsafe.String((*byte)(unsafe.Pointer(b)), unsafe.Sizeof(*b))
}

// add takes a record that has not been counted.
func (c *combining[K, V]) add(group []byte, value V) {
	switch {
	case c.countsMemory != nil:
		c.counts, c.countsMemory, c.onlyValue = combine.NewCounts(c.countsMemory, c.passOnCounted), nil, value
	case c.counts == nil:
	case !sameBits(&value, &c.onlyValue):
		c.stopCounting()
	case c.counts.Full():
		c.makeRoom()
	}
	if c.counts == nil || !c.counts.Add(group) {
		c.hold(group, value)
	}
}

// stopCounting moves what has been counted to the table.
func (c *combining[K, V]) stopCounting() {
	counts := c.counts
	c.counts = nil
	counts.Drain(func(group []byte, count int) {
		for range count {
			c.hold(group, c.onlyValue)
		}
		c.task.checkpoint()
	})
}

// hold puts a record in the table, or else in the sort buffer.
func (c *combining[K, V]) hold(group []byte, value V) {
	if c.table != nil && c.table.Full() {
		c.makeRoom()
	}
	if c.table != nil && c.table.Add(group, c.packer.Append(c.table.Space(), value)) {
		return
	}
	c.collector.Combine = c.combineSorted
	c.collect(group, value)
}

// makeRoom drains the tables. If keys seldom repeat they only cost time, and are given up.
func (c *combining[K, V]) makeRoom() {
	if keys := c.drain(); c.records.n-c.drainedAt < 2*int64(keys) {
		c.counts, c.table = nil, nil
	}
	c.drainedAt = c.records.n
}

// drain moves the tables' contents to the sort buffer, and returns how many keys they had.
func (c *combining[K, V]) drain() (keys int) {
	if c.counts != nil {
		keys += c.counts.Drain(c.passOnCounted)
	}
	if c.table != nil {
		keys += c.table.Drain(func(group []byte, values combine.Values) {
			c.call(group, c.unpack(values))
			c.passOn()
		})
	}
	return keys
}

func (c *combining[K, V]) passOnCounted(group []byte, count int) {
	if count > len(c.copies) {
		c.copies = slices.Repeat([]V{c.onlyValue}, min(2*count, combine.MaxCount))
	}
	c.call(group, c.copies[:count])
	c.passOn()
}

// shrink makes room in a key's entry.
func (c *combining[K, V]) shrink(group []byte, values combine.Values, room int) combine.Values {
	if c.call(group, c.unpack(values)); c.kept.Count < values.Count && len(c.kept.Bytes) <= room {
		c.in.n -= int64(c.kept.Count) // they will be counted when they are given again
		return c.kept
	}
	c.collector.Combine = c.combineSorted
	c.passOn()
	return combine.Values{}
}

func (c *combining[K, V]) unpack(values combine.Values) []V {
	c.unpacked = slices.Grow(c.unpacked[:0], values.Count)[:values.Count]
	for i := range c.unpacked {
		c.unpacked[i], values.Bytes = c.packer.Read(values.Bytes)
	}
	return c.unpacked
}

// call leaves in c.kept what the combiner emits.
func (c *combining[K, V]) call(group []byte, values []V) {
	c.lent = append(c.lent[:0], group...) // the combiner may scribble on it
	key, _ := c.own.key.Read(slices.Clip(c.lent))
	c.group, c.kept = group, combine.Values{Bytes: c.kept.Bytes[:0]}
	c.values.held, c.values.ranged = values, false
	c.in.n += int64(len(values))
	if err := c.combiner(key, &c.values, &c.capture); err != nil {
		c.task.abort(fmt.Errorf("combining key %s: %w", quoteKey(key), err))
	}
}

func (c *combining[K, V]) keep(key K, value V) {
	c.checkKey(key, c.group)
	c.kept = combine.Values{Count: c.kept.Count + 1, Bytes: c.packer.Append(c.kept.Bytes, value)}
}

// passOn moves what the combiner has emitted to the sort buffer.
func (c *combining[K, V]) passOn() {
	c.out.n += int64(c.kept.Count)
	for _, value := range c.unpack(c.kept) {
		c.collect(c.group, value)
	}
	c.task.checkpoint()
}

func (c *combining[K, V]) checkKey(key K, group []byte) {
	if !bytes.Equal(c.own.encodeKey(key), group) {
		given, _ := c.own.key.Read(group)
		c.task.abort(permanent(fmt.Errorf("the combiner was given key %s and emitted key %s: it must keep the key", quoteKey(given), quoteKey(key))))
	}
}

// combineSorted is an engine.Combiner.
func (c *combining[K, V]) combineSorted(sorted record.Source, write func(key, value []byte)) error {
	g := &groups{task: c.task, source: sorted, sortValues: c.shape.sortValues, records: c.in}
	var previous []byte
	return eachGroup(g, c.own, new(tally), c.combiner, &Out[K, V]{c.task, func(key K, value V) {
		c.checkKey(key, g.group)
		recordKey, recordValue := c.own.encode(g.group, value)
		if g.sortValues {
			if bytes.Compare(recordKey, previous) < 0 {
				c.task.abort(permanent(fmt.Errorf("the combiner emitted the values of key %s out of order, in a job that sorts values", quoteKey(key))))
			}
			previous = append(previous[:0], recordKey...)
		}
		c.out.n++
		write(recordKey, recordValue)
	}})
}
