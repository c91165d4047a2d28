package mapreduce

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bobbin/bobbin/internal/webui"
	"github.com/bobbin/bobbin/mapreduce/internal/progress"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// report is a file with the page of each job that a session has run.
type report struct {
	path string

	mu     sync.Mutex
	pages  []*history.Page
	saved  int // how many of them the file has
	faults []error
}

// newReport checks, before any job has run, that the file can be written. It returns nil for no path.
func newReport(path string) (*report, error) {
	if path == "" {
		return nil, nil
	}
	// With its file left out, the flag would take the job's input for it, and overwrite that.
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(path))) {
		return nil, fmt.Errorf("--report %s: want a file whose name ends in .html", path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	_, missing := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err == nil {
		err = file.Close()
	}
	if err == nil && errors.Is(missing, fs.ErrNotExist) {
		err = os.Remove(path)
	}
	if err != nil {
		return nil, fmt.Errorf("--report: %w", err)
	}
	return &report{path: path}, nil
}

// add writes the file at once only for a job that did not succeed, after which a program may exit without Close.
func (r *report) add(page *history.Page, incomplete error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pages = append(r.pages, page)
	if incomplete != nil {
		r.faults = append(r.faults, fmt.Errorf("the report on %s is incomplete: %w", page.ID, incomplete))
	}
	if page.State != journal.Succeeded {
		_ = r.save() // close tries again, and reports it
	}
}

func (r *report) save() error {
	if r.saved == len(r.pages) {
		return nil
	}
	slices.SortFunc(r.pages, func(a, b *history.Page) int { return history.Compare(a.ID, b.ID) })
	document, err := json.Marshal(r.pages)
	var text bytes.Buffer
	if err == nil {
		err = webui.WriteStandalone(&text, r.pages[0].Name, "job-report.js", document)
	}
	if err == nil {
		err = os.WriteFile(r.path, text.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	r.saved = len(r.pages)
	return nil
}

// closeReport writes the report, if one is wanted and any job has run.
func (s *Session) closeReport() error {
	r := s.report
	if s.report = nil; r == nil || len(r.pages) == 0 {
		return nil
	}
	err := r.save()
	if err == nil {
		progress.Tell(s.progress, "report", r.path)
	}
	return errors.Join(append(r.faults, err)...)
}
