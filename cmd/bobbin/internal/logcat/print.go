package logcat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

const (
	followInterval = 500 * time.Millisecond
	// followPatience outlasts a ResourceManager's restart or failover.
	followPatience = 2 * time.Minute
)

// Printer prints the logs of one Choice.
type Printer struct {
	Choice
	// Get calls the ResourceManager.
	Get         func(ctx context.Context, path string) (*http.Response, error)
	Out, Remark io.Writer
	// Size, unless zero, is how many bytes to print from the start of each log, or if negative from its end.
	Size int64
	// Hadoop frames each log as `yarn logs` does.
	Hadoop bool

	next    map[logs.Request]int64  // by the request for a piece's start
	marks   map[logs.Request][]byte // likewise: a mark that no text has followed yet
	told    map[string]string       // the causes that have been printed, by attempt
	heading string                  // the last one printed
	midLine bool
}

// Print prints the logs as they are now.
func (p *Printer) Print(ctx context.Context) error {
	s, err := p.printNew(ctx)
	if err = errors.Join(err, s.missing); err != nil || len(p.next)+len(p.told) > 0 {
		return err
	}
	if p.Failed {
		_, err = fmt.Fprintln(p.Remark, "Nothing has failed.")
		return err
	}
	return fmt.Errorf("no such logs of %v: the id is wrong, or their container has not started, or they have expired", p.App)
}

// Follow prints the logs as they grow, until no more can come.
func (p *Printer) Follow(ctx context.Context) error {
	for answered := (time.Time{}); ; {
		s, err := p.printNew(ctx)
		switch {
		case err == nil && s.complete:
			return s.missing
		case err == nil:
			answered = time.Now()
		case httpd.StatusOf(err) < http.StatusInternalServerError || time.Since(answered) > followPatience:
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(followInterval):
		}
	}
}

// printNew prints what has not been printed yet.
func (p *Printer) printNew(ctx context.Context) (survey, error) {
	s, err := p.survey(ctx)
	if err != nil {
		return s, err
	}
	if p.next == nil {
		p.next, p.marks, p.told = map[logs.Request]int64{}, map[logs.Request][]byte{}, map[string]string{}
	}
	for _, a := range s.attempts {
		// One that hung or was killed for its memory has left no word of that in its log.
		if _, told := p.told[a.ID.String()]; a.State == journal.Failed && !told {
			p.told[a.ID.String()] = a.Note
			err = errors.Join(err, p.write(fmt.Sprintf("%v on %s failed", a.ID, a.Host), []byte(a.Note+"\n")))
		}
	}
	for _, piece := range p.pick(s.containers, s.attempts) {
		if err == nil {
			err = p.printPiece(ctx, piece)
		}
	}
	return s, err
}

func (p *Printer) printPiece(ctx context.Context, piece piece) error {
	q := piece.Request
	offset, begun := p.next[q]
	if p.next[q] = offset; p.Hadoop && !begun {
		line := fmt.Sprintf("Container: %v on %s", q.Container, strings.ReplaceAll(q.Node, ":", "_"))
		fmt.Fprintf(p.Out, "%s\n%s\nLogType:%s\nLogLength:%d\nLogContents:\n", line, strings.Repeat("=", len(line)), q.File, piece.size)
		end := "End of LogType:" + q.File
		defer fmt.Fprintf(p.Out, "\n%s\n%s\n\n", end, strings.Repeat("*", len(end)+50))
	}
	if !begun && p.Size < 0 {
		if offset = p.Size; q.Section == "" {
			offset = max(piece.size+p.Size, 0)
		}
	}
	end := piece.size
	if p.Size > 0 {
		end = min(end, p.Size)
	}
	for offset < end {
		q.Offset, q.Length = offset, end-offset
		chunk, err := p.read(ctx, q)
		if err == nil {
			err = p.write(piece.title, p.withoutNoise(piece.Request, chunk.Text))
		}
		if err != nil || chunk.Next <= offset {
			return err
		}
		offset, p.next[piece.Request] = chunk.Next, chunk.Next
		if chunk.Complete {
			break
		}
	}
	return nil
}

// withoutNoise leaves out the marks of attempts that wrote nothing, as most do, and a cause that has been told.
func (p *Printer) withoutNoise(log logs.Request, text []byte) (kept []byte) {
	if p.Hadoop {
		return text // its frame gives the length
	}
	if cause, told := p.told[log.Section]; told {
		text = bytes.Replace(text, []byte(logs.FailureLine(log.Section, cause)), nil, 1)
	}
	mark := p.marks[log]
	for line := range bytes.Lines(text) {
		if logs.IsMark(line) {
			mark = line
		} else {
			kept, mark = append(append(kept, mark...), line...), nil
		}
	}
	p.marks[log] = bytes.Clone(mark)
	return kept
}

func (p *Printer) read(ctx context.Context, q logs.Request) (logs.Chunk, error) {
	response, err := p.Get(ctx, q.Path())
	if err != nil {
		return logs.Chunk{}, err
	}
	defer response.Body.Close()
	return logs.ChunkOf(response)
}

// write prints text under a heading, as tail does for several files.
func (p *Printer) write(heading string, text []byte) error {
	if len(text) == 0 {
		return nil
	}
	if heading != p.heading && !p.Hadoop {
		if p.midLine {
			fmt.Fprintln(p.Out)
		}
		quoted := strconv.QuoteToGraphic(heading) // a container names its own files
		fmt.Fprintf(p.Out, "==> %s <==\n", quoted[1:len(quoted)-1])
	}
	p.heading, p.midLine = heading, !bytes.HasSuffix(text, []byte("\n"))
	_, err := p.Out.Write(text)
	return err
}
