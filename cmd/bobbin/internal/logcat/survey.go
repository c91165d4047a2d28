package logcat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/mrappmaster/history"
)

// survey is what the ResourceManager says at one time.
type survey struct {
	containers []logs.Container
	attempts   []history.Attempt
	complete   bool
	missing    error // the nodes that did not answer
}

func (p *Printer) getJSON(ctx context.Context, path string, value any) (http.Header, error) {
	response, err := p.Get(ctx, path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return response.Header, json.NewDecoder(response.Body).Decode(value)
}

func (p *Printer) survey(ctx context.Context) (s survey, err error) {
	// The attempts come first, so that the listing has all that an ended one wrote.
	if p.ofTasks() || p.Failed {
		var job struct{ Attempts []history.Attempt }
		_, err := p.getJSON(ctx, "/api/jobs/"+p.App.Job().String(), &job)
		if isOther := httpd.StatusOf(err) == http.StatusNotFound && !p.ofTasks(); err != nil && !isOther {
			return s, err
		}
		s.attempts = slices.DeleteFunc(job.Attempts, func(a history.Attempt) bool { return !p.wants(a) })
	}
	header, err := p.getJSON(ctx, logs.ListPath(p.App), &s.containers)
	if err != nil {
		return s, err
	}
	s.complete = header.Get(logs.CompleteHeader) == "true" || len(s.attempts) > 0 && s.attempts[0].ID == p.Attempt && s.attempts[0].State != history.Running
	s.containers = slices.DeleteFunc(s.containers, func(c logs.Container) bool {
		s.complete = s.complete || c.ID == p.Container && c.Error == "" && !c.Running
		if c.Error != "" {
			s.missing = errors.Join(s.missing, fmt.Errorf("some logs may be missing: %s", c.Error))
		}
		return c.Error != ""
	})
	return s, nil
}

// List returns the containers that have a chosen log, with those logs.
func (p *Printer) List(ctx context.Context) ([]logs.Container, error) {
	s, err := p.survey(ctx)
	chosen := map[ids.Container][]logs.File{}
	for _, piece := range p.pick(s.containers, s.attempts) {
		if file := (logs.File{Name: piece.File, Size: piece.size}); !slices.Contains(chosen[piece.Container], file) {
			chosen[piece.Container] = append(chosen[piece.Container], file)
		}
	}
	listed := []logs.Container{}
	for _, c := range s.containers {
		if c.Files = chosen[c.ID]; len(c.Files) > 0 {
			listed = append(listed, c)
		}
	}
	return listed, errors.Join(err, s.missing)
}
