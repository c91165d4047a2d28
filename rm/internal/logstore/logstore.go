// Package logstore reads the archives of logs that nodes have put on HDFS, and
// removes old ones. It acts as each archive's owner, under Kerberos as their proxy;
// its callers say who may see it.
package logstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/logs"
)

var retention = conf.Duration("yarn.log-aggregation.retain-seconds", 30*24*time.Hour, time.Second,
	"How long logs stay on HDFS. A negative time means for ever.")

const (
	parallelArchives = 16
	// Users can write their archives, so these bound, in bytes, what most archives' indexes and any listing can take.
	usualRoom, maxListing = 256 << 10, 64 << 20
)

// Store is the archives on one cluster's HDFS.
type Store struct {
	Conf  *conf.Config
	Login *kerberos.Login // the daemon's, or nil
}

// as calls do as a user, or for "" as the daemon, on the root. It fails with [fs.ErrNotExist] if the cluster has no HDFS.
func (s Store) as(user string, do func(*hdfsclient.Client, hdfsclient.Path) error) error {
	files := hdfsclient.New(s.Conf, hdfsclient.Options{User: user, Login: s.Login})
	defer files.Close()
	root, err := files.Resolve(logs.ArchiveRoot.Get(s.Conf))
	if err != nil {
		return err
	}
	if root.IsLocal() {
		return fs.ErrNotExist
	}
	return do(files, root)
}

// users lists those who have a directory of their own under the root.
func (s Store) users(ctx context.Context) (users []string, err error) {
	err = s.as("", func(files *hdfsclient.Client, root hdfsclient.Path) error {
		homes, err := files.List(ctx, root)
		for _, home := range homes {
			if home.IsDir && home.Owner == home.Path.Base() {
				users = append(users, home.Owner)
			}
		}
		return err
	})
	return users, err
}

// Owner finds who has archives of an application, trying the likeliest user first, or fails with [fs.ErrNotExist].
func (s Store) Owner(ctx context.Context, app ids.Application, likeliest string) (string, error) {
	look := func(user string) error {
		return s.as(user, func(files *hdfsclient.Client, root hdfsclient.Path) error {
			_, err := files.Stat(ctx, root.Join(logs.ArchiveDir(user, app)))
			return err
		})
	}
	missing := look(likeliest)
	if missing == nil {
		return likeliest, nil
	}
	users, err := s.users(ctx)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(users, func(user string) bool { return look(user) == nil }); i >= 0 {
		return users[i], nil
	}
	if errors.Is(missing, hdfsclient.ErrNoProxy) { // They may well be there.
		return "", missing
	}
	return "", fs.ErrNotExist
}

// each opens an application's archives side by side, and has them visited one at a time until visit returns false.
func (s Store) each(ctx context.Context, user string, app ids.Application, visit func(*logs.Archive) bool) error {
	return s.as(user, func(files *hdfsclient.Client, root hdfsclient.Path) error {
		entries, err := files.List(ctx, root.Join(logs.ArchiveDir(user, app)))
		var turn sync.Mutex
		var enough atomic.Bool
		var group errgroup.Group
		group.SetLimit(parallelArchives)
		for _, entry := range entries {
			if enough.Load() || !strings.HasSuffix(entry.Path.Base(), ".zip") {
				continue
			}
			group.Go(func() error {
				return open(ctx, files, entry, func(archive *logs.Archive) error {
					turn.Lock()
					defer turn.Unlock()
					enough.Store(enough.Load() || !visit(archive))
					return nil
				})
			})
		}
		return errors.Join(err, group.Wait())
	})
}

// List lists an application's archived logs. What cannot be read is an entry with an Error.
func (s Store) List(ctx context.Context, user string, app ids.Application) (listed []logs.Container) {
	size := 0
	err := s.each(ctx, user, app, func(archive *logs.Archive) bool {
		listed, size = append(listed, archive.Containers...), size+archive.Size
		return size <= maxListing
	})
	if size > maxListing {
		err = fmt.Errorf("the list of logs is cut short at %d MiB", maxListing>>20)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		listed = append(listed, logs.Container{Node: "HDFS", Error: err.Error()})
	}
	return listed
}

// Read reads from the archive of the request's node, or of any if it names none. It fails with [fs.ErrNotExist] if there is no such log.
func (s Store) Read(ctx context.Context, user string, q logs.Request) (chunk logs.Chunk, err error) {
	app := q.Container.Attempt.App
	read := func(archive *logs.Archive) error {
		log, err := archive.Log(q.Container, q.File)
		if err == nil {
			chunk, err = log.Read(q.Query)
		}
		return err
	}
	if q.Node == "" {
		err = fs.ErrNotExist
		unopened := s.each(ctx, user, app, func(archive *logs.Archive) bool {
			err = read(archive)
			return errors.Is(err, fs.ErrNotExist)
		})
		if errors.Is(err, fs.ErrNotExist) {
			err = cmp.Or(unopened, err)
		}
		return chunk, err
	}
	err = s.as(user, func(files *hdfsclient.Client, root hdfsclient.Path) error {
		file, err := files.Stat(ctx, root.Join(logs.ArchiveDir(user, app), logs.ArchiveName(q.Node)))
		if err != nil {
			return err
		}
		return open(ctx, files, file, read)
	})
	return chunk, err
}

// large bounds the archives with more than usualRoom that are open at once.
var large = semaphore.NewWeighted(2)

func open(ctx context.Context, files *hdfsclient.Client, file hdfsclient.FileInfo, use func(*logs.Archive) error) error {
	source := &window{ctx: ctx, files: files, path: file.Path}
	archive, err := logs.OpenArchive(source, file.Size, usualRoom)
	if errors.Is(err, logs.ErrTooLarge) {
		if err = large.Acquire(ctx, 1); err == nil {
			defer large.Release(1)
			archive, err = logs.OpenArchive(source, file.Size, logs.IndexRoom)
		}
	}
	if err == nil {
		err = use(archive)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	return nil
}

// Tend removes, at once and then hourly until ctx ends, the archives that are older than the retention.
func (s Store) Tend(ctx context.Context, log *slog.Logger) {
	for ctx.Err() == nil {
		if err := s.expire(ctx, time.Now()); err != nil && ctx.Err() == nil {
			log.Warn("cannot remove old logs", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Hour):
		}
	}
}

func (s Store) expire(ctx context.Context, now time.Time) error {
	keep := retention.Get(s.Conf)
	if keep < 0 {
		return nil
	}
	users, err := s.users(ctx)
	faults := []error{err}
	for _, user := range users {
		faults = append(faults, s.as(user, func(files *hdfsclient.Client, root hdfsclient.Path) error {
			apps, err := files.List(ctx, root.Join(user, logs.ArchivesDir))
			for _, app := range apps {
				if _, notOurs := ids.ParseApplication(app.Path.Base()); notOurs == nil && now.Sub(app.ModTime) > keep {
					err = errors.Join(err, files.RemoveAll(ctx, app.Path))
				}
			}
			return err
		}))
	}
	return errors.Join(slices.DeleteFunc(faults, func(err error) bool { return errors.Is(err, fs.ErrNotExist) })...)
}
