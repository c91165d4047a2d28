package submit

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/roles"
	"github.com/bobbin/bobbin/rm/client"
)

const (
	parallelUploads = 8
	// maxClaims is how many ids a job tries before it takes the staging directory for broken.
	maxClaims = 1000
)

// stage gives a job its directory, uploads what its containers need, and returns that by link name. If it fails, it leaves no directory.
func (s Submitter) stage(ctx context.Context, plan checked, job *Job, cfg *conf.Config, dirOf func(ids.Job) hdfsclient.Path) (map[string]client.LocalResource, error) {
	stagedConf, err := s.claim(ctx, plan.staging, job, cfg, dirOf)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	files := map[string]client.LocalResource{roles.ConfLink: stagedConf}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	add := func(link string, stage func() (client.LocalResource, error)) {
		group.Go(func() error {
			resource, err := stage()
			mu.Lock()
			defer mu.Unlock()
			files[link] = resource
			return err
		})
	}

	add(roles.BinaryLink, func() (client.LocalResource, error) { return plan.staging.stageBinary(ctx, s.Binary) })
	for i, file := range plan.sideFiles {
		add(file.link, func() (client.LocalResource, error) {
			return plan.staging.stageSideFile(ctx, file, job.sideFilesDir().Join(strconv.Itoa(i)))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, errors.Join(err, job.Unstage(ctx))
	}
	return files, nil
}

// claim gives the job a directory, by being the first to stage a configuration there. Clusters that started
// in one millisecond, as embedded ones may, give out the same ids, so the job may have to take a later one.
func (s Submitter) claim(ctx context.Context, staging staging, job *Job, cfg *conf.Config, dirOf func(ids.Job) hdfsclient.Path) (client.LocalResource, error) {
	for tries := 1; ; tries++ {
		job.Dir = dirOf(job.ID)
		staged, err := staging.stageConf(ctx, cfg, job.Dir.Join(roles.ConfLink))
		switch {
		case err == nil:
			return staged, nil
		case !errors.Is(err, fs.ErrExist):
			return staged, errors.Join(err, job.Unstage(ctx))
		case tries == maxClaims:
			return staged, err
		}
		next, _, err := s.RM.NewApplication(ctx)
		if err != nil {
			return staged, err
		}
		job.ID = next.Job()
	}
}

// stageConf uploads the configuration, less the places of the client's credentials.
func (s staging) stageConf(ctx context.Context, cfg *conf.Config, path hdfsclient.Path) (client.LocalResource, error) {
	cfg = cfg.Clone()
	cfg.Unset(keys.TokenFile.Name)
	cfg.Unset(keys.SecretFile.Name)
	cfg.Unset(kerberos.UserKeytab.Name)
	cfg.Unset(kerberos.UserPrincipal.Name)
	var text bytes.Buffer
	if err := cfg.WriteXML(&text); err != nil {
		return client.LocalResource{}, err
	}
	if err := s.upload(ctx, &text, path, privateFile); err != nil {
		return client.LocalResource{}, err
	}
	return s.describe(ctx, path)
}
