// Package jobweb serves MapReduce jobs and their history on the ResourceManager's HTTP port.
//
//	GET  /api/jobs?user=&before=JOB      a user's jobs, newest first
//	GET  /api/jobs/JOB?since=&user=      a job's history.Page
//	POST /api/jobs/JOB/kill
//
// It stores nothing. A job's directory is read as the job's owner (under Kerberos, as their proxy), and
// only once the ResourceManager has said that the caller may view the job. A forgotten job is one that the
// ResourceManager no longer knows: its owner is the user whose staging directory has it, and its
// viewers are those that its configuration names.
package jobweb

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/rm"
	"github.com/bobbin/bobbin/rm/client"
)

// listed is how many jobs one answer lists.
const listed = 200

type server struct {
	web       *rm.Web
	staging   staging
	shelf     shelf
	overviews overviews
}

// Mount adds the routes. The ResourceManager's configuration says where jobs are staged.
func Mount(web *rm.Web) {
	s := &server{web: web, staging: staging{web.Conf, web.Login}}
	web.Handle("GET /api/jobs", s.list)
	web.Handle("GET /api/jobs/{job}", s.page)
	web.Handle("POST /api/jobs/{job}/kill", s.kill)
}

func parseJob(text string) (ids.Job, error) {
	id, err := ids.ParseJob(text)
	if err != nil {
		return id, httpd.Errorf(http.StatusBadRequest, "%w", err)
	}
	return id, nil
}

// report returns nil for a job that the ResourceManager does not know, and an error for one that the caller may not view.
func (s *server) report(ctx context.Context, id ids.Job) (*client.Report, error) {
	report, err := s.web.Application(ctx, id.App())
	if err != nil {
		if httpd.StatusOf(err) == http.StatusNotFound {
			err = nil
		}
		return nil, err
	}
	return &report, nil
}

func (s *server) page(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	id, err := parseJob(r.PathValue("job"))
	if err != nil {
		return err
	}
	view := history.View{}
	view.Since, _ = strconv.Atoi(r.FormValue("since")) // with none, all is sent
	if view.Report, err = s.report(ctx, id); err != nil {
		return err
	}
	var owner string
	switch {
	case view.Report == nil:
		owner, err = s.admitToForgotten(ctx, id, r.FormValue("user"))
	case view.Report.Type != "MAPREDUCE":
		err = httpd.Errorf(http.StatusNotFound, "%s is not a MapReduce job", id.App())
	default:
		owner = view.Report.User
	}
	if err != nil {
		return err
	}

	var answer struct {
		*history.Page
		Forgotten bool            `json:"forgotten,omitempty"`
		Directory hdfsclient.Path `json:"directory"`
	}
	job, err := s.staging.job(id, owner)
	if err != nil {
		return err
	}
	var author string
	return s.shelf.use(ctx, job, func(job *jobclient.Job, past *history.Job) {
		if view.Report != nil && view.Report.State == client.Running && (len(job.Key) > 0 || loadKey(ctx, job) == nil) {
			view.Running, _ = job.Running(ctx, *view.Report) // if the master has just gone, the journal's figures stand
		}
		view.Now, author = time.Now(), past.User()
		answer.Page, answer.Forgotten, answer.Directory = past.Page(view), view.Report == nil, job.Dir
	}, func() error {
		if author != "" && author != owner {
			return errNotTheirs(answer.Directory, owner)
		}
		return httpd.WriteJSON(w, r, answer)
	})
}

func (s *server) list(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	answer := struct {
		User string             `json:"user"`
		Jobs []history.Overview `json:"jobs"`
		// Older is the value of before that lists the next jobs, if there are more.
		Older *ids.Job `json:"older,omitempty"`
	}{User: r.FormValue("user"), Jobs: []history.Overview{}}
	if answer.User == "" {
		answer.User = httpd.CallerOf(ctx).User
	} else if s.web.MayView(ctx, ids.Application{}, answer.User, "") != nil {
		return httpd.Errorf(http.StatusForbidden, "only %s, and those who may view every application, may list that user's jobs", answer.User)
	}
	files, dir, err := s.staging.open(answer.User)
	if err != nil {
		return err
	}
	defer files.Close()
	jobs, err := history.Recorded(ctx, files, dir)
	if err != nil {
		return err
	}
	if text := r.FormValue("before"); text != "" {
		before, err := parseJob(text)
		if err != nil {
			return err
		}
		jobs = slices.DeleteFunc(jobs, func(id ids.Job) bool { return history.Compare(id, before) >= 0 })
	}
	if len(jobs) > listed {
		jobs, answer.Older = jobs[:listed], new(jobs[listed-1])
	}
	for _, job := range s.overviews.of(ctx, files, dir, jobs) {
		if job.User != "" && job.User != answer.User {
			continue
		}
		if !job.Ended() {
			report, err := s.report(ctx, job.ID)
			if err != nil || report == nil && job.State == "" {
				continue
			}
			job = job.With(report)
		}
		answer.Jobs = append(answer.Jobs, job)
	}
	return httpd.WriteJSON(w, r, answer)
}

var errUnreached = errors.New("the job's master was not reached")

// kill goes through the job's master, which removes the job's temporary output, and else through the ResourceManager.
func (s *server) kill(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	id, err := parseJob(r.PathValue("job"))
	if err != nil {
		return err
	}
	err = s.web.Change(ctx, "kill", id.App(), func() error {
		report, err := s.report(ctx, id)
		if err != nil || report == nil || report.State.Final() {
			return err
		}
		job, err := s.staging.job(id, report.User)
		if err == nil {
			defer job.FS.Close()
			err = loadKey(ctx, &job)
		}
		if err != nil || job.KillFor(ctx, *report, httpd.CallerOf(ctx).User) != nil {
			return errUnreached
		}
		return nil
	})
	if errors.Is(err, errUnreached) {
		err = s.web.Kill(ctx, id.App(), "")
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
