package combine

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

const (
	maxKeySize   = 4 << 10
	maxValueSize = 256
	// An entry has room for at least so many values of the size of its first.
	valuesPerEntry = 4
	maxValues      = 1 << 10 // bounds those that take no room

	// The index has at least so many slots for each entry, so that most keys are at their home slot.
	slotsPerEntry = 2
	firstSlots    = 1 << 14
	indexGrowth   = 4

	// A batch ends once it has so many bytes.
	batchBytes = 16 << 10
	// batchLines is the most that the entries of one batch can take.
	batchLines = (valuesPerEntry*(batchBytes+maxKeySize+maxValueSize)+batchSize*headerSize)/cacheLine + batchSize
)

// Values is encoded values, one after another.
type Values struct {
	Count int
	Bytes []byte
}

// slot is the line at which an entry starts, under a few bits of its key's hash. Line 0 is never used, so a free slot is 0.
type slot uint32

const (
	lineBits = 24
	lineMask = 1<<lineBits - 1
)

func tagOf(hash uint32) slot { return slot(hash) << lineBits }

// entry starts a cache line. Its key follows it, and then its values, to the end of that line or a later one.
type entry struct {
	hash                       uint32
	keySize, room, used, count uint16
}

const headerSize = int(unsafe.Sizeof(entry{}))

func (e *entry) key() []byte {
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(e), headerSize)), e.keySize)
}

// has compares keys. Both are followed by enough bytes to be loaded as words.
func (e *entry) has(key []byte) bool {
	if len(key) >= wordsSize {
		return bytes.Equal(e.key(), key)
	}
	own := (*[wordsSize]byte)(unsafe.Add(unsafe.Pointer(e), headerSize))
	return int(e.keySize) == len(key) && wordsOf(own, len(key)) == wordsOf((*[wordsSize]byte)(key[:wordsSize]), len(key))
}

// space is the room for values.
func (e *entry) space() []byte {
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(e), headerSize+int(e.keySize))), e.room)
}

func (e *entry) lines() int { return (headerSize + int(e.keySize) + int(e.room)) / cacheLine }

// pending is a record of the batch, as offsets into its bytes.
type pending struct {
	value, key, end uint16
}

// Table holds a few values for each key. Entries lie in the order of their keys'
// first arrival, so the common keys share few pages, and a small index leads to them.
type Table struct {
	shrink func(key []byte, values Values, room int) Values

	index      []slot // grows within its capacity
	lines      [][cacheLine]byte
	used, keys int // lines and entries
	full       bool

	batch   []pending
	hashes  [batchSize]uint32
	bytes   [batchBytes + maxKeySize + maxValueSize + wordsSize]byte
	end     int // of the batch's bytes
	spare   [wordsSize]byte
	all     []byte // an entry's values, and one more
	touched byte   // keeps the compiler from dropping the loads that warm the cache
}

// NewTable returns a Table within memory, which must be at least 256 KiB. It calls shrink when a key's
// values outgrow their entry, and keeps what that returns: no more bytes than room, and fewer values.
func NewTable(memory []byte, shrink func(key []byte, values Values, room int) Values) *Table {
	lines := min(len(memory)/(cacheLine+slotsPerEntry*int(unsafe.Sizeof(slot(0)))), lineMask)
	index := as[slot](memory[lines*cacheLine:])
	t := &Table{shrink: shrink, lines: as[[cacheLine]byte](memory)[:lines], index: index[:min(firstSlots, len(index))], used: 1}
	clear(t.index)
	return t
}

// Space returns an empty slice in which to encode the next value, which spares Add a copy.
func (t *Table) Space() []byte { return t.bytes[t.end : t.end : t.end+maxValueSize] }

// Add adds an encoded value, unless it or its key is too long, or the table is full.
//
//go:nocheckptr
//go:norace
func (t *Table) Add(key, value []byte) bool {
	if t.full || len(key) > maxKeySize || len(value) > maxValueSize {
		return false
	}
	if unsafe.SliceData(value) != &t.bytes[t.end] {
		copy(t.bytes[t.end:], value)
	}
	start := t.end + len(value)
	if len(key) < wordsSize {
		*(*[wordsSize]byte)(t.bytes[start:]) = *widen(key, &t.spare)
	} else {
		copy(t.bytes[start:], key)
	}
	t.batch = append(t.batch, pending{uint16(t.end), uint16(start), uint16(start + len(key))})
	if t.end = start + len(key); len(t.batch) == batchSize || t.end >= batchBytes {
		t.addBatch()
	}
	return true
}

// Full reports whether Add refuses every record until the next Drain.
func (t *Table) Full() bool { return t.full }

func (t *Table) addBatch() {
	// In Add, a hash would have to wait for the stores that made the key.
	for i, p := range t.batch {
		if key := t.bytes[p.key:p.end]; len(key) < wordsSize {
			t.hashes[i] = wordsOf((*[wordsSize]byte)(key[:wordsSize]), len(key)).hash() + uint32(len(key))*0x9e3779b9
		} else {
			t.hashes[i] = uint32(xxhash.Sum64(key))
		}
	}
	t.touch()
	for i, p := range t.batch {
		key, value := t.bytes[p.key:p.end], t.bytes[p.value:p.key]
		e := t.find(t.hashes[i], key, len(value))
		switch free := e.space()[e.used:]; {
		case len(value) > len(free) || e.count == maxValues:
			t.all = append(append(t.all[:0], e.space()[:e.used]...), value...)
			kept := t.shrink(key, Values{int(e.count) + 1, t.all}, int(e.room))
			e.used, e.count = uint16(copy(e.space(), kept.Bytes)), uint16(kept.Count)
			continue
		case len(value) <= 8 && len(free) >= 8: // as with keys, spare a branch on the size
			binary.LittleEndian.PutUint64(free, binary.LittleEndian.Uint64(value[:8]))
		default:
			copy(free, value)
		}
		e.used, e.count = e.used+uint16(len(value)), e.count+1
	}
	t.batch, t.end = t.batch[:0], 0
	t.makeRoom()
}

// touch brings into the cache the entry that each key of the batch most likely has: that at its home slot, or the next.
// The shorter these loops are, the more of their loads are under way at once.
func (t *Table) touch() {
	var likely [batchSize]slot
	index, lines, hashes := t.index, t.lines, t.hashes[:len(t.batch)]
	for i, hash := range hashes {
		likely[i] = index[homeOf(hash, len(index))]
	}
	for i, hash := range hashes {
		guess, next := likely[i], index[min(int(homeOf(hash, len(index)))+1, len(index)-1)]
		if guess&^lineMask != tagOf(hash) {
			guess = next
		}
		likely[i] = guess & lineMask
	}
	var touched byte
	for _, line := range likely[:len(hashes)] {
		touched += lines[line][0]
	}
	if t.used > t.keys*5/4 { // many entries have more than one line
		for _, line := range likely[:len(hashes)] {
			touched += lines[line+1][0]
		}
	}
	t.touched = touched
}

func linesFor(keySize, valueSize int) int {
	return int(uint(headerSize+keySize+valuesPerEntry*valueSize+cacheLine-1) / cacheLine)
}

// find returns a key's entry, adding it if need be.
func (t *Table) find(hash uint32, key []byte, valueSize int) *entry {
	at := t.home(hash)
	for ; t.index[at] != 0; at = t.after(at) {
		if t.index[at]&^lineMask == tagOf(hash) {
			if e := t.entry(int(t.index[at] & lineMask)); e.has(key) {
				return e
			}
		}
	}
	t.index[at] = tagOf(hash) | slot(t.used)
	e, lines := t.entry(t.used), linesFor(len(key), max(valueSize, 1))
	*e = entry{hash: hash, keySize: uint16(len(key)), room: uint16(lines*cacheLine - headerSize - len(key))}
	copy(e.key(), key)
	t.used, t.keys = t.used+lines, t.keys+1
	return e
}

// makeRoom sees to it that a whole batch can be added, or marks the table full.
func (t *Table) makeRoom() {
	if t.full = t.used+batchLines > len(t.lines); t.full || (t.keys+batchSize)*slotsPerEntry <= len(t.index) {
		return
	}
	t.index = t.index[:min(len(t.index)*indexGrowth, cap(t.index))]
	clear(t.index)
	for line := 1; line < t.used; line += t.entry(line).lines() {
		hash := t.entry(line).hash
		at := t.home(hash)
		for t.index[at] != 0 {
			at = t.after(at)
		}
		t.index[at] = tagOf(hash) | slot(line)
	}
}

// Drain calls each for every key that has values, and empties the table. It returns how many keys there were.
func (t *Table) Drain(each func(key []byte, values Values)) (keys int) {
	t.addBatch()
	for line := 1; line < t.used; line += t.entry(line).lines() {
		if e := t.entry(line); e.count > 0 {
			each(e.key(), Values{int(e.count), e.space()[:e.used]})
		}
	}
	clear(t.index)
	keys, t.used, t.keys, t.full = t.keys, 1, 0, false
	return keys
}

func (t *Table) home(hash uint32) int { return int(homeOf(hash, len(t.index))) }

func (t *Table) after(at int) int {
	if at+1 == len(t.index) {
		return 0
	}
	return at + 1
}

func (t *Table) entry(line int) *entry { return (*entry)(unsafe.Pointer(&t.lines[line])) }
