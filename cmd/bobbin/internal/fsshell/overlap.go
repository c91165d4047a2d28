package fsshell

import (
	"iter"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
)

// A step is what is left to do about an item once its round trips are over. Only a step may print or report.
type step func() error

func result(err error) step { return func() error { return err } }

// pace is how many items may be worked on at once, and how far that may get ahead of their steps.
type pace struct{ width, lead int }

var (
	// fetching keeps what it has fetched until its step, so it stays close.
	fetching = pace{width: 16, lead: 16}
	changing = pace{width: 16, lead: 1024}
	inTurn   = pace{}
)

// overlap is visit for work that waits on the file system. It starts several items at once, and takes their steps in order.
func overlap[T any](c *call, items []T, p pace, start func(T) step) {
	if c.stopped() {
		return
	}
	for take := range started(items, p, start) {
		if c.report(take()); c.stopped() {
			return
		}
	}
}

// started yields the items' steps in order. When it returns, nothing that it started still runs.
func started[T any](items []T, p pace, start func(T) step) iter.Seq[step] {
	return func(yield func(step) bool) {
		if p == inTurn || len(items) == 1 {
			for i := 0; i < len(items) && yield(start(items[i])); {
				i++
			}
			return
		}
		var unwanted atomic.Bool
		steps := make(chan chan step, min(p.lead, len(items)))
		go func() {
			defer close(steps)
			var group errgroup.Group
			group.SetLimit(p.width)
			for i := 0; i < len(items) && !unwanted.Load(); i++ {
				next := make(chan step, 1)
				steps <- next
				group.Go(func() error {
					next <- start(items[i])
					return nil
				})
			}
		}()
		for next := range steps {
			if take := <-next; !unwanted.Load() && !yield(take) {
				unwanted.Store(true)
			}
		}
	}
}

// ifApart returns inTurn if the order of changes to the items could matter: two have one name, or one lies within another.
func (p pace) ifApart(items []item) pace {
	names, paths := map[string]bool{}, map[hdfsclient.Path]bool{}
	for _, it := range items {
		names[it.Path.Base()], paths[it.Path] = true, true
	}
	if len(names) < len(items) {
		return inTurn
	}
	for _, it := range items {
		for path := it.Path; path != path.Dir(); path = path.Dir() {
			if paths[path.Dir()] {
				return inTurn
			}
		}
	}
	return p
}

// changeEach changes items, side by side if their order cannot matter.
func (c *call) changeEach(items []item, change func(item) error) {
	overlap(c, items, changing.ifApart(items), func(it item) step { return result(change(it)) })
}
