package jobweb

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/history"
)

// All overviews are forgotten once there are those of ten lists, and now and then: a client may yet correct an outcome.
const maxOverviews, overviewsLife = 10 * listed, 5 * time.Minute

// overviews remembers what lists show of jobs that have ended.
type overviews struct {
	mu    sync.Mutex
	since time.Time
	ended map[hdfsclient.Path]history.Overview // by the job's directory
}

// of is [history.Overviews], but reads only the journals that it must.
func (o *overviews) of(ctx context.Context, files *hdfsclient.Client, dir hdfsclient.Path, jobs []ids.Job) []history.Overview {
	var known []history.Overview
	var unknown []ids.Job
	o.mu.Lock()
	for _, id := range jobs {
		if job, ok := o.ended[dir.Join(id.String())]; ok {
			known = append(known, job)
		} else {
			unknown = append(unknown, id)
		}
	}
	o.mu.Unlock()

	read := history.Overviews(ctx, files, dir, unknown)
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.ended) > maxOverviews || time.Since(o.since) > overviewsLife {
		o.ended, o.since = map[hdfsclient.Path]history.Overview{}, time.Now()
	}
	for _, job := range read {
		if job.Ended() && job.State != history.Unknown {
			o.ended[dir.Join(job.ID.String())] = job
		}
	}
	list := slices.Concat(known, read)
	slices.SortFunc(list, func(a, b history.Overview) int { return history.Compare(b.ID, a.ID) })
	return list
}
