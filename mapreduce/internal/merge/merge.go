// Package merge reads many sorted runs as one, with a tree of losers.
//
// Each inner node of the tree holds the run that lost the match played there,
// with its key's prefix. When the winning run moves on to its next record, only
// the matches on its way to the root are replayed.
package merge

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/bits"

	"github.com/bobbin/bobbin/mapreduce/internal/record"
	"github.com/bobbin/bobbin/shuffle"
)

// exhausted is above every key's prefix.
const exhausted record.Prefix = math.MaxUint64

type player struct {
	prefix record.Prefix
	run    uint64
}

// cursor is a run's current record, as offsets into its current block.
type cursor struct {
	blocks          *shuffle.RunReader
	block           []byte
	key, value, end int
	warm            int  // how much of the block has been brought into the cache
	touched         byte // keeps the compiler from dropping the loads that do so
}

// Merger is a record.Source over runs.
type Merger struct {
	cursors []cursor
	losers  []player // node i's children are 2i and 2i+1; run r is leaf len(cursors)+r
	winner  player
	started bool
	stored  int64
	err     error
}

// New returns a Merger that holds one block of every run at a time.
func New(runs []shuffle.Run) *Merger {
	m := &Merger{cursors: make([]cursor, len(runs)), losers: make([]player, len(runs)), winner: player{prefix: exhausted}}
	for i, run := range runs {
		m.cursors[i].blocks = run.Open()
		m.stored += run.Stored
	}
	if len(runs) > 0 {
		m.winner = m.play(1)
	}
	return m
}

// play plays the first matches below a node, and returns their winner.
func (m *Merger) play(node int) player {
	if node >= len(m.cursors) {
		return m.advance(uint64(node - len(m.cursors)))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if loser.prefix < winner.prefix || loser.prefix == winner.prefix && m.winsTie(loser, winner) {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

// Next implements record.Source.
func (m *Merger) Next() (key, value []byte, ok bool) {
	if m.started && m.winner.prefix != exhausted {
		m.replay(m.advance(m.winner.run))
	}
	m.started = true
	if m.winner.prefix == exhausted || m.err != nil {
		return nil, nil, false
	}
	c := &m.cursors[m.winner.run]
	return c.block[c.key:c.value:c.value], c.block[c.value:c.end:c.end], true
}

// Err implements record.Source.
func (m *Merger) Err() error { return m.err }

// Score is the share of the runs that has been read.
func (m *Merger) Score() float64 {
	var done int64
	for i := range m.cursors {
		done += m.cursors[i].blocks.Done()
	}
	return float64(done) / float64(max(m.stored, 1))
}

func (m *Merger) replay(winner player) {
	losers := m.losers
	for node := (winner.run + uint64(len(losers))) / 2; node > 0; node /= 2 {
		rival := losers[node]
		if rival.prefix == winner.prefix {
			if m.winsTie(rival, winner) {
				losers[node], winner = winner, rival
			}
			continue
		}
		// Swap by a mask: a branch here would be mispredicted half the time.
		_, rivalWins := bits.Sub64(uint64(rival.prefix), uint64(winner.prefix), 0)
		prefixes, runs := (rival.prefix^winner.prefix)&record.Prefix(-rivalWins), (rival.run^winner.run)&-rivalWins
		losers[node] = player{rival.prefix ^ prefixes, rival.run ^ runs}
		winner = player{winner.prefix ^ prefixes, winner.run ^ runs}
	}
	m.winner = winner
}

// winsTie reports whether a's key is less than b's, when their prefixes are equal.
func (m *Merger) winsTie(a, b player) bool {
	if a.prefix.Whole() || a.prefix == exhausted {
		return false
	}
	x, y := &m.cursors[a.run], &m.cursors[b.run]
	return bytes.Compare(x.block[x.key:x.value], y.block[y.key:y.value]) < 0
}

// advance moves a run to its next record.
func (m *Merger) advance(run uint64) player {
	c := &m.cursors[run]
	for c.end == len(c.block) {
		block, err := c.blocks.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				m.err = err
			}
			return player{exhausted, run}
		}
		c.block, c.end, c.warm = block, 0, 0
	}
	if c.end+lookAhead > c.warm {
		c.warmUp()
	}
	key, value, end := record.Bounds(c.block[c.end:])
	c.key, c.value, c.end = c.end+key, c.end+value, c.end+end
	return player{record.PrefixOf(c.block[c.key:c.value]), run}
}

const (
	cacheLine = 64
	lookAhead = 2 * cacheLine
	warmStep  = 16 * cacheLine
)

// warmUp brings the run's next records into the cache, waiting once for them all.
// The processor does that by itself only for a few runs.
func (c *cursor) warmUp() {
	from := max(c.warm, c.end)
	c.warm = from + warmStep
	var sum byte
	for i, end := from, min(c.warm, len(c.block)); i < end; i += cacheLine {
		sum += c.block[i]
	}
	c.touched = sum
}
