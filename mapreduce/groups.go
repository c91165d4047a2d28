package mapreduce

import (
	"bytes"

	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/internal/record"
)

// groups reads sorted records key by key.
type groups struct {
	task       *Task
	source     record.Source
	sortValues bool
	records    *tally
	heavy      *engine.HeavyKeys // nil for a combiner

	group      []byte // the bytes of the current key
	key, value []byte // the current record
	more       bool   // there is such a record
	unread     bool   // it is the current key's first, and has not been yielded
	beyond     bool   // it is the next key's, or there is none
}

// nextValue moves to the current key's next value, if it has one.
func (g *groups) nextValue() bool {
	switch {
	case g.unread:
		g.unread = false
	case g.beyond:
		return false
	default:
		g.key, g.value, g.more = g.source.Next()
		inGroup := g.more && (len(g.key) == len(g.group) || g.sortValues) && bytes.HasPrefix(g.key, g.group)
		if g.beyond = !inGroup; g.beyond {
			return false
		}
	}
	if g.sortValues {
		g.value = g.key[len(g.group):]
	}
	g.records.n++
	g.task.checkpoint()
	return true
}

// eachGroup calls reduce for each key of g's source.
func eachGroup[K, V, OutK, OutV any](g *groups, c *recordCodec[K, V], keys *tally, reduce Reducer[K, V, OutK, OutV], out *Out[OutK, OutV]) error {
	values := &Values[V]{task: g.task, groups: g, codec: c.value}
	var lent []byte
	for g.key, g.value, g.more = g.source.Next(); g.more; {
		// The record is about to go. One copy of its key is lent to the reducer, which may scribble on it.
		lent = append(lent[:0], g.key...)
		key, rest := c.key.Read(lent[:len(lent):len(lent)])
		g.group = append(g.group[:0], g.key[:len(g.key)-len(rest)]...)
		g.unread, g.beyond, values.ranged = true, false, false
		keys.n++
		if err := reduce(key, values, out); err != nil {
			return err
		}
		for !g.beyond {
			g.nextValue()
		}
		if g.heavy != nil {
			g.heavy.End(g.group, g.records.n)
		}
	}
	return g.source.Err()
}
