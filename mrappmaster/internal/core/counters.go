package core

import (
	"encoding/binary"

	"github.com/bobbin/bobbin/internal/counters"
)

// packedCounters is one task's counters in a few bytes each: its number in counterNames, and its value, as varints.
type packedCounters string

func (p packedCounters) all(yield func(number int, value int64) bool) {
	for rest := []byte(p); len(rest) > 0; {
		number, n := binary.Uvarint(rest)
		value, m := binary.Varint(rest[n:])
		if rest = rest[n+m:]; !yield(int(number), value) {
			return
		}
	}
}

// counterNames numbers the counters that a job's tasks have used.
type counterNames struct {
	list    []counters.Name
	numbers map[counters.Name]int
}

func (c *counterNames) pack(values counters.Values) packedCounters {
	packed := make([]byte, 0, 256)
	if c.numbers == nil {
		c.numbers = map[counters.Name]int{}
	}
	for group, members := range values {
		for counter, value := range members {
			name := counters.Name{Group: group, Counter: counter}
			number, known := c.numbers[name]
			if !known {
				number = len(c.list)
				c.numbers[name], c.list = number, append(c.list, name)
			}
			packed = binary.AppendVarint(binary.AppendUvarint(packed, uint64(number)), value)
		}
	}
	return packedCounters(packed)
}

func (c *counterNames) unpack(packed packedCounters) counters.Values {
	values := counters.Values{}
	for number, value := range packed.all {
		values.Add(c.list[number], value)
	}
	return values
}
