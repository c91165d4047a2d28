package format

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/mapreduce/internal/scan"
)

var maxQuotedSize = conf.Size("bobbin.input.csv.quoted.maxsize", 2<<20,
	"The largest quoted cell of CSV input. A map may read so much before its split, to see whether that starts within quotes.")

const maxColumns = 100_000

var (
	errAfterQuote = errors.New(`text follows a cell's closing quote; within quotes, a quote is written ""`)
	errTooWide    = fmt.Errorf("the row has more than %d cells", maxColumns)
)

// dialect is how a file's cells are set apart.
type dialect struct {
	separator byte
	// padded means that spaces before a cell are no part of it, as in "a, b".
	padded bool
}

// endsCell reports whether a cell that is not within quotes ends at an index.
func (d dialect) endsCell(data []byte, i int) bool {
	return i == len(data) || data[i] == d.separator || data[i] == '\n' || data[i] == '\r'
}

// rowParser cuts rows into cells, as RFC 4180 has it. A quote opens a cell only
// as its first byte, and is text elsewhere. CR and LF each end a row, so CRLF leaves a blank one.
type rowParser struct {
	dialect
	limit int

	row       []byte // without its ending
	cells     [][]byte
	quoted    bool  // some cell is
	fault     error // of a row whose end is known nonetheless
	unescaped []byte
}

func newRowParser(file *File, d dialect) *rowParser {
	return &rowParser{dialect: d, limit: int(maxQuotedSize.Get(file.conf()))}
}

// parse reads the row that data starts with, and returns its size, or 0 if more data is needed.
func (p *rowParser) parse(data []byte, atEOF bool) (size int, err error) {
	p.quoted, p.fault, p.unescaped = false, nil, p.unescaped[:0]
	cells := p.cells[:0]
	base, breaks := -scan.Width, uint64(0) // the breaks that have not been passed, as a mask of data[base:]
	for start := 0; ; {
		var cell []byte
		var end int
		for p.padded && start < len(data) && data[start] == ' ' {
			start++
		}
		if start < len(data) && data[start] == '"' {
			if cell, end, err = p.unquote(data, start+1, atEOF); end == 0 {
				return 0, err
			}
			base, breaks = end+1-scan.Width, 0
		} else {
			for {
				for breaks == 0 {
					base += scan.Width
					breaks = scan.Breaks(data[base:], p.separator)
				}
				end, breaks = base+bits.TrailingZeros64(breaks), breaks&(breaks-1)
				if p.endsCell(data, end) {
					break
				}
			}
			cell = data[start:end:end]
		}
		if len(cells) < maxColumns {
			cells = append(cells, cell)
		} else {
			p.fault = errTooWide
		}
		if end < len(data) && data[end] == p.separator {
			start = end + 1
			continue
		}
		p.row, p.cells = data[:end], cells
		switch {
		case end < len(data):
			if data[end] == '\r' && end+1 < len(data) && data[end+1] == '\n' {
				end++
			}
			return end + 1, nil
		case atEOF:
			return end, nil
		}
		return 0, nil
	}
}

// unquote reads the cell whose text begins at start. The end is 0 if it is not in data.
func (p *rowParser) unquote(data []byte, start int, atEOF bool) (cell []byte, end int, err error) {
	p.quoted = true
	kept, from := len(p.unescaped), start
	for {
		quote := scan.Index(data, from, '"')
		switch {
		case quote-start > p.limit:
			return nil, 0, quotedTooLong(p.limit)
		case quote == len(data) && atEOF:
			return nil, 0, errors.New("the file ends within a quoted cell")
		case quote == len(data):
			return nil, 0, nil
		case quote+1 < len(data) && data[quote+1] == '"':
			p.unescaped, from = append(p.unescaped, data[from:quote+1]...), quote+2
			continue
		}
		if cell = data[start:quote]; from > start {
			p.unescaped = append(p.unescaped, data[from:quote]...)
			cell = p.unescaped[kept:]
		}
		for end = quote + 1; !p.endsCell(data, end); {
			end++
		}
		if end > quote+1 && len(bytes.TrimSpace(data[quote+1:end])) > 0 {
			p.fault = errAfterQuote
		}
		return cell[:len(cell):len(cell)], end, nil
	}
}

func quotedTooLong(limit int) error {
	return fmt.Errorf("a quote is not closed within %s, the limit in %s", humanize.IBytes(uint64(limit)), maxQuotedSize.Name)
}

// blank reports whether the row has only separators and spaces, as a spreadsheet saves an empty one.
func (p *rowParser) blank() bool {
	if first := p.cells[0]; p.quoted || len(first) > 0 && first[0] > ' ' {
		return false
	}
	return filled(p.cells) == 0
}

// AppendCSVCell appends a cell, in quotes if it needs them or if force is set.
func AppendCSVCell(dst, cell []byte, force bool) []byte {
	if !force && !slices.ContainsFunc(cell, needsQuotes) {
		return append(dst, cell...)
	}
	dst = append(dst, '"')
	for _, c := range cell {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

func needsQuotes(c byte) bool { return c <= ',' && (c == ',' || c == '"' || c == '\n' || c == '\r') }
