package jobweb

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/jobapi"
	"github.com/bobbin/bobbin/mrappmaster/history"
	"github.com/bobbin/bobbin/mrappmaster/jobclient"
)

const (
	parallelUsers = 8
	maxKeySize    = 1024
)

// staging is the directory under which each user's jobs are.
type staging struct {
	conf  *conf.Config
	login *kerberos.Login // the ResourceManager's, or nil
}

// open returns a client that acts as a user, which the caller closes, and that user's directory of jobs.
func (s staging) open(user string) (*hdfsclient.Client, hdfsclient.Path, error) {
	if user == "" || user == "." || user == ".." || strings.Contains(user, "/") {
		return nil, hdfsclient.Path{}, httpd.Errorf(http.StatusBadRequest, "%q is not a user's name", user)
	}
	options := hdfsclient.Options{User: user, Login: s.login}
	root, err := hdfsclient.New(s.conf, options).Resolve(keys.StagingDir.Get(s.conf)) // which opens nothing
	if err != nil {
		return nil, root, s.conf.Invalid(keys.StagingDir.Name, err)
	}
	options.NoLinksIn = root // on the local disk the daemon reads with its own rights, and not the user's
	return hdfsclient.New(s.conf, options), jobclient.JobsDir(jobclient.UserDir(root, user)), nil
}

// job returns a job as its owner reaches it. The caller closes its FS.
func (s staging) job(id ids.Job, owner string) (jobclient.Job, error) {
	files, dir, err := s.open(owner)
	return jobclient.Job{ID: id, FS: files, Dir: dir.Join(id.String())}, err
}

func (s staging) has(ctx context.Context, user string, id ids.Job) (bool, error) {
	job, err := s.job(id, user)
	if err != nil {
		return false, err
	}
	defer job.FS.Close()
	_, err = job.FS.Stat(ctx, job.Dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	return err == nil, err
}

// owners returns the users who have a job's directory: first asking the likely one, and only then all.
func (s staging) owners(ctx context.Context, id ids.Job, likely string) ([]string, error) {
	found, refusal := s.has(ctx, likely, id)
	if found || refusal != nil && !errors.Is(refusal, hdfsclient.ErrNoProxy) {
		return []string{likely}, refusal
	}
	files := hdfsclient.New(s.conf, hdfsclient.Options{Login: s.login})
	defer files.Close()
	root, err := files.Resolve(keys.StagingDir.Get(s.conf))
	if err != nil {
		return nil, err
	}
	entries, err := files.List(ctx, root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	users := make([]string, len(entries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUsers)
	for i, entry := range entries {
		group.Go(func() error {
			found, err := s.has(ctx, entry.Path.Base(), id)
			if found {
				users[i] = entry.Path.Base()
			}
			if errors.Is(err, hdfsclient.ErrNoProxy) { // HDFS may keep some users, such as its own, from the ResourceManager.
				return nil
			}
			return err
		})
	}
	err = group.Wait()
	if users = slices.DeleteFunc(users, func(user string) bool { return user == "" }); len(users) == 0 {
		return nil, cmp.Or(err, refusal)
	}
	return users, err
}

// admitToForgotten returns the owner of a job that the ResourceManager does not know, if the caller may view it.
func (s *server) admitToForgotten(ctx context.Context, id ids.Job, likely string) (string, error) {
	if likely == "" {
		likely = httpd.CallerOf(ctx).User
	}
	owners, err := s.staging.owners(ctx, id, likely)
	switch {
	case err != nil:
		return "", err
	case len(owners) == 0:
		return "", httpd.Errorf(http.StatusNotFound, "the ResourceManager does not know %s, and its history is not in %s: it may have expired",
			id, keys.StagingDir.Get(s.staging.conf))
	case len(owners) > 1:
		return "", httpd.Errorf(http.StatusConflict, "several users have a directory for %s: add ?user=OWNER to the address", id)
	}
	job, err := s.staging.job(id, owners[0])
	if err != nil {
		return "", err
	}
	defer job.FS.Close()
	// If they cannot be read, they name no viewers; those who need no naming then see the error.
	settings, _ := history.Settings(ctx, job.Journal())
	lists := map[string]string{}
	for _, entry := range settings {
		lists[entry.Name] = entry.Value
	}
	if modifiers := lists[keys.JobModifiers.Name]; modifiers != "" && s.web.MayView(ctx, id.App(), owners[0], modifiers) == nil {
		return owners[0], nil
	}
	return owners[0], s.web.MayView(ctx, id.App(), owners[0], lists[keys.JobViewers.Name])
}

// errNotTheirs is for a directory that leads to another user's journal.
func errNotTheirs(dir hdfsclient.Path, owner string) error {
	return httpd.Errorf(http.StatusForbidden, "the journal in %s is not of a job of %s", dir, owner)
}

// loadKey is jobclient.Job.LoadKey for a file that may be anything.
func loadKey(ctx context.Context, job *jobclient.Job) error {
	file, err := job.FS.OpenRange(ctx, job.Dir.Join(jobapi.KeyFile), 0, maxKeySize)
	if err != nil {
		return err
	}
	defer file.Close()
	job.Key, err = io.ReadAll(file)
	return err
}
