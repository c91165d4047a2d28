package submit

import (
	"context"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
	"github.com/bobbin/bobbin/rm/client"
)

// Shipment is what is staged for an application that brings a master of its own.
type Shipment struct {
	ID    ids.Application
	Files map[string]client.LocalResource
	job   *Job
}

// Ship stages the binary, cfg and the side files as it would for a job, and submits nothing.
func (s Submitter) Ship(ctx context.Context, cfg *conf.Config) (_ *Shipment, err error) {
	var plan checked
	if plan.staging, err = stagingOf(cfg, s.FS); err != nil {
		return nil, err
	}
	if plan.sideFiles, err = sideFilesOf(ctx, cfg, s.FS); err != nil {
		return nil, err
	}
	if plan.site, err = survey(ctx, s.RM); err != nil {
		return nil, err
	}
	if err := s.checkNodes(ctx, cfg, plan); err != nil {
		return nil, err
	}
	if err := plan.staging.prepare(ctx); err != nil {
		return nil, err
	}
	shipments := plan.staging.root.Join("applications")
	_ = plan.staging.expire(ctx, shipments, retention.Get(cfg)) // those of killed clients, which the next one tries again
	job := &Job{Job: jobclient.Job{ID: plan.site.application.Job(), FS: s.FS}}
	files, err := s.stage(ctx, plan, job, cfg, func(id ids.Job) hdfsclient.Path { return shipments.Join(id.App().String()) })
	if err != nil {
		return nil, err
	}
	return &Shipment{job.ID.App(), files, job}, nil
}

// Remove deletes all but the binary, even if ctx has ended.
func (s *Shipment) Remove(ctx context.Context) error { return s.job.Unstage(ctx) }
