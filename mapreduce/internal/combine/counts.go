package combine

import (
	"encoding/binary"
	"slices"
)

// counter is a key and its count. The zero value is a free slot.
//
//	low:  the key's first 8 bytes
//	high: 12 bits of count | 4 bits of the key's size plus 1 | its other 6 bytes
type counter words

const (
	maxCountedKey = 14
	sizeShift     = 48
	countBits     = 12
	countShift    = 64 - countBits

	// MaxCount is the most that Counts reports at once.
	MaxCount = 1 << countBits

	firstCounters = 1 << 12
	// The common keys arrive first, and so get their home slots. A table that grows this much lets them keep those.
	countersGrowth = 8
)

// differs is 0 if two counters have the same key.
func (c counter) differs(other counter) uint64 {
	return c.low ^ other.low | (c.high^other.high)<<countBits
}

// home is where the search for a key, which has no count, starts.
func (c counter) home(slots int) uint32 { return homeOf(words(c).hash(), slots) }

// Counts counts short keys, in an open-addressed table.
type Counts struct {
	report func(key []byte, count int)
	slots  []counter // grows within its capacity
	used   int
	full   bool

	batched int
	batch   [batchSize]counter
	homes   [batchSize]uint32
	touched uint64 // keeps the compiler from dropping the loads that warm the cache
	text    [wordsSize]byte
}

// NewCounts returns Counts within memory. It calls report whenever a key reaches MaxCount, and then counts that key anew.
func NewCounts(memory []byte, report func(key []byte, count int)) *Counts {
	slots := as[counter](memory)
	c := &Counts{report: report, slots: slots[:min(firstCounters, len(slots))]}
	clear(c.slots)
	return c
}

// Add counts a key, unless it is too long or the table is full.
//
//go:nocheckptr
//go:norace
func (c *Counts) Add(key []byte) bool {
	if c.full || len(key) > maxCountedKey {
		return false
	}
	k, i := counter(wordsOf(widen(key, &c.text), len(key))), uint(c.batched)%batchSize
	k.high |= uint64(len(key)+1) << sizeShift
	c.batch[i], c.homes[i] = k, k.home(len(c.slots))
	if c.batched++; c.batched == batchSize {
		c.addBatch()
	}
	return true
}

// Full reports whether Add refuses every key until the next Drain.
func (c *Counts) Full() bool { return c.full }

func (c *Counts) addBatch() {
	keys, homes, slots := c.batch[:c.batched], c.homes[:c.batched], c.slots
	c.batched = 0
	var touched uint64
	for _, home := range homes {
		touched += slots[home].high
	}
	c.touched = touched
	for i, key := range keys {
		slot := &slots[homes[i]]
		if slot.differs(key) != 0 {
			if slot = c.find(key, homes[i]); slot.high == 0 {
				*slot = key
				c.used++
			}
		}
		if slot.high += 1 << countShift; slot.high>>countShift == 0 {
			c.report(c.keyOf(key), MaxCount)
		}
	}
	c.makeRoom()
}

// find returns a key's slot, or the free one that it would take.
func (c *Counts) find(key counter, at uint32) *counter {
	slots := c.slots
	for slots[at].high != 0 && slots[at].differs(key) != 0 {
		if at++; int(at) == len(slots) {
			at = 0
		}
	}
	return &slots[at]
}

// makeRoom sees to it that a whole batch can be added, or marks the table full.
func (c *Counts) makeRoom() {
	crowded := func() bool { return c.used+batchSize > len(c.slots)*5/8 }
	if crowded() && len(c.slots) < cap(c.slots) {
		old := slices.Clone(c.slots)
		c.slots = c.slots[:min(len(old)*countersGrowth, cap(c.slots))]
		clear(c.slots)
		for _, slot := range old {
			if key := (counter{slot.low, slot.high << countBits >> countBits}); key.high != 0 {
				*c.find(key, key.home(len(c.slots))) = slot
			}
		}
	}
	c.full = crowded()
}

// Drain calls each for every key with a count that has not been reported, and
// empties the table. It returns how many keys there were.
func (c *Counts) Drain(each func(key []byte, count int)) (keys int) {
	c.addBatch()
	for _, slot := range c.slots {
		if count := int(slot.high >> countShift); count > 0 {
			each(c.keyOf(slot), count)
		}
	}
	clear(c.slots)
	keys, c.used, c.full = c.used, 0, false
	return keys
}

// keyOf returns a key's bytes, which are valid until the next call.
func (c *Counts) keyOf(k counter) []byte {
	binary.LittleEndian.PutUint64(c.text[:], k.low)
	binary.LittleEndian.PutUint64(c.text[8:], k.high)
	size := k.high>>sizeShift%wordsSize - 1
	return c.text[:size:size]
}
