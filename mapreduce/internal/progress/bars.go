package progress

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/bobbin/bobbin/internal/printable"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

const (
	// barDelay keeps bars from flickering by for a job that is over at once.
	barDelay  = 500 * time.Millisecond
	barSteps  = 1000
	barWidth  = 40
	nameWidth = 24
)

// bars renders a job as one bar per phase, with other news in lines above them.
type bars struct {
	lines
	terminal      *terminal
	display       *mpb.Progress // nil until the bars appear
	maps, reduces bar
}

func (b *bars) Advanced(maps, reduces task.Phase) {
	if b.display == nil {
		if time.Since(b.started) < barDelay {
			return
		}
		b.display = b.terminal.join()
	}
	name := fmt.Sprintf("%.*s: ", nameWidth, printable.OneLine(b.job.Name))
	b.maps.show(b.display, name+"map", maps)
	b.reduces.show(b.display, name+"reduce", reduces)
}

func (b *bars) Ended(summary *journal.Summary) {
	if b.display != nil {
		b.maps.remove()
		b.reduces.remove()
		b.terminal.leave()
	}
	b.lines.Ended(summary)
}

// bar shows one phase.
type bar struct {
	drawn *mpb.Bar
	phase atomic.Pointer[task.Phase] // read by the display's goroutine
}

func (b *bar) show(display *mpb.Progress, name string, phase task.Phase) {
	if phase.Total == 0 {
		return
	}
	b.phase.Store(&phase)
	if b.drawn == nil {
		// A bar made with no total stays live when full: a phase falls back if tasks rerun.
		b.drawn = display.AddBar(0,
			mpb.PrependDecorators(decor.Name(name, decor.WCSyncWidthR)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return describe(*b.phase.Load()) })))
		b.drawn.SetTotal(barSteps, false)
	}
	b.drawn.SetCurrent(int64(phase.Score * barSteps))
}

func (b *bar) remove() {
	if b.drawn != nil {
		b.drawn.Abort(true)
	}
}
