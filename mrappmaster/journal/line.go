package journal

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Version is that of the format. testdata/v2 is a sample.
const Version = 2

// header is a segment's first line.
type header struct {
	Version int
	First   int // how many of its master's events precede the segment's first
}

func (h header) check() error {
	if h.Version != Version {
		return fmt.Errorf("%w, or too new: it is in version %d of the format, and this program reads version %d", ErrDamaged, h.Version, Version)
	}
	return nil
}

// line is any later line: an event, or else a part of the event that follows.
type line struct {
	Event
	part
}

// part holds what grows with a job, so that no line which a page needs is long. One field is set.
type part struct {
	// Labels are those of some of a plan's splits.
	Labels []string `json:",omitempty"`
	// Bulk is what only a master needs.
	Bulk *bulk `json:",omitempty"`
}

type bulk struct {
	Splits    []task.Split `json:",omitempty"`
	Shared    []byte       `json:",omitempty"`
	Recovered *Recovered   `json:",omitempty"`
}

const (
	bulkPrefix    = `{"Bulk":`
	splitsPerPart = 256
)

// Encode writes an event as the lines of a segment.
func (e Event) Encode(w io.Writer) error {
	var parts []part
	if plan := e.Planned; plan != nil {
		for splits := range slices.Chunk(plan.Splits, splitsPerPart) {
			labels := make([]string, len(splits))
			for i, split := range splits {
				labels[i] = split.Label
			}
			parts = append(parts, part{Labels: labels}, part{Bulk: &bulk{Splits: splits}})
		}
		parts, e.Planned = append(parts, part{Bulk: &bulk{Shared: plan.Shared}}), &task.Plan{Reducers: plan.Reducers}
	}
	if e.Recovered != nil {
		parts, e.Recovered = append(parts, part{Bulk: &bulk{Recovered: e.Recovered}}), &Recovered{Planner: e.Recovered.Planner}
	}
	encoder := json.NewEncoder(w)
	for _, p := range parts {
		if err := encoder.Encode(p); err != nil {
			return err
		}
	}
	return encoder.Encode(e)
}

func (b *bulk) add(more *bulk) {
	b.Splits, b.Shared = append(b.Splits, more.Splits...), append(b.Shared, more.Shared...)
	if more.Recovered != nil {
		b.Recovered = more.Recovered
	}
}

// giveTo puts what has been gathered back into its event.
func (b *bulk) giveTo(e *Event) {
	if plan := e.Planned; plan != nil {
		plan.Splits, plan.Shared = b.Splits, b.Shared
	}
	if e.Recovered != nil && b.Recovered != nil {
		e.Recovered = b.Recovered
	}
}
