package format

import (
	"bytes"
	"io"

	"github.com/bobbin/bobbin/mapreduce/internal/scan"
)

// rowStartBefore returns an offset, at or before a part's start, at which a row surely starts.
//
// A line break either ends a row or lies within quotes, and only the whole file
// before it can tell which. So both guesses are followed from a line break some
// way back. They soon agree if there are quotes. If there are none, the guess
// "within quotes" fails at the limit on a quoted cell. Failing both, the search
// starts further back, and in the end from the header, where nothing is a guess.
func rowStartBefore(file *File, h *header) (int64, error) {
	limit := maxQuotedSize.Get(file.conf())
	for back := int64(firstStep); ; back = max(4*back, limit+firstStep) {
		from := max(file.Start-back, int64(h.end))
		outside := guess{dialect: h.dialect, limit: limit, rowStart: -1}
		inside := outside
		inside.quoted, inside.midCell, inside.failed = true, true, from == int64(h.end)
		if err := follow(file, from, inside.failed, &outside, &inside); err != nil {
			return 0, err
		}
		switch {
		case outside.failed && inside.failed:
			file.At(outside.opened)
			return 0, file.Malformed(quotedTooLong(int(limit)))
		case outside.failed && inside.rowStart >= 0:
			return inside.rowStart, nil
		case !outside.failed && outside.rowStart >= 0 && (inside.failed || inside.rowStart == outside.rowStart):
			return outside.rowStart, nil
		}
	}
}

// follow shows two guesses what lies between the first line start at or after an offset, and the part.
func follow(file *File, from int64, atLineStart bool, outside, inside *guess) error {
	w := newWindow(file, io.LimitReader(file.open(from, file.Start), file.Start-from), from)
	defer w.release()
	if atLineStart {
		outside.rowStart = from
	}
	for !w.eof {
		if err := w.slide(len(w.data)); err != nil {
			return err
		}
		start := 0
		if outside.rowStart < 0 {
			if start = bytes.IndexAny(w.data, "\r\n") + 1; start == 0 {
				continue
			}
			outside.rowStart, inside.opened = w.offset+int64(start), w.offset+int64(start)
		}
		outside.read(w.data[start:], w.offset+int64(start))
		inside.read(w.data[start:], w.offset+int64(start))
	}
	return nil
}

// guess follows quotes as a rowParser does, from the start of a line.
type guess struct {
	dialect
	limit int64

	quoted   bool
	midCell  bool  // a quote here would open no cell
	closed   bool  // the last byte closed a cell, unless another quote follows
	opened   int64 // where the quoted text began
	rowStart int64 // the latest, or -1
	failed   bool
}

func (g *guess) read(data []byte, offset int64) {
	for from := 0; from < len(data) && !g.failed; {
		quote := scan.Index(data, from, '"')
		found := quote < len(data)
		if text := data[from:quote]; !g.quoted && len(text) > 0 {
			if i := bytes.LastIndexAny(text, "\r\n"); i >= 0 {
				g.rowStart = offset + int64(from+i+1)
			}
			if g.closed = false; g.padded {
				text = bytes.TrimRight(text, " ")
			}
			if len(text) > 0 {
				last := text[len(text)-1]
				g.midCell = last != g.separator && last != '\n' && last != '\r'
			}
		}
		switch {
		case g.quoted:
			g.failed = offset+int64(quote)-g.opened > g.limit
			g.quoted, g.closed = !found, found
		case found && g.closed:
			g.quoted = true
		case found && !g.midCell:
			g.quoted, g.midCell, g.opened = true, true, offset+int64(quote+1)
		}
		from = quote + 1
	}
}
