package durable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/rm/internal/store"
)

const (
	fileName = "state.db"
	// lockWait lets a ResourceManager that was just killed finish dying.
	lockWait = 2 * time.Second
	// diskPatience is how long a write is repeated, as while the disk is full.
	diskPatience = 2 * time.Minute
)

var bucket = []byte("records")

// directory is a place on the local disk, held by a lock on its one file.
type directory struct {
	path string
	log  *slog.Logger
}

func (d directory) Acquire(context.Context) (store.Store, error) {
	path := filepath.Join(d.path, fileName)
	db, err := openFile(path)
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = errors.New("another ResourceManager is using it")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the store %s (see %s): %w", path, keys.RMStoreDir.Name, err)
	}
	d.log.Info("storing state", "file", path)
	return &file{db, d.log}, nil
}

func openFile(path string) (db *bbolt.DB, err error) {
	dir := filepath.Dir(path)
	// A parent may be hadoop.tmp.dir, through which every user's containers must pass.
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o755), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	defer reportDamage(&err)()
	db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockWait, OpenFile: openPrivate})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(syncDir(dir), syncDir(filepath.Dir(dir))); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// openPrivate refuses another user's file, whose records could run commands as anyone.
func openPrivate(path string, flag int, mode os.FileMode) (*os.File, error) {
	f, err := os.OpenFile(path, flag, mode)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	switch {
	case err != nil:
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		err = errors.New("it belongs to another user")
	case info.Mode().Perm() != mode:
		err = f.Chmod(mode)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// reportDamage returns a function to defer. bbolt panics on a bad page, and faults on a file that was cut short.
func reportDamage(err *error) func() {
	before := debug.SetPanicOnFault(true)
	return func() {
		debug.SetPanicOnFault(before)
		if cause := recover(); cause != nil {
			*err = fmt.Errorf("it is damaged (%v); restore it, or remove it to start with no applications", cause)
		}
	}
}

type file struct {
	db  *bbolt.DB
	log *slog.Logger
}

func (f *file) Load(context.Context) ([]store.Record, error) {
	var records []store.Record
	err := f.db.View(func(tx *bbolt.Tx) (err error) {
		defer reportDamage(&err)()
		b := tx.Bucket(bucket)
		if b == nil {
			return nil
		}
		return b.ForEach(func(key, value []byte) error {
			records = append(records, store.Record{Key: string(key), Value: bytes.Clone(value)})
			return nil
		})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the store %s: %w", f.db.Path(), err)
	}
	return records, nil
}

func (f *file) Write(ctx context.Context, records []store.Record) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = 2 * time.Second
	_, err := backoff.Retry(ctx,
		func() (struct{}, error) {
			return struct{}{}, f.db.Update(func(tx *bbolt.Tx) error { return apply(tx, records) })
		},
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(diskPatience),
		backoff.WithNotify(func(err error, _ time.Duration) {
			f.log.Warn("cannot write to the store, so applications can neither start nor end; trying again", "file", f.db.Path(), "error", err)
		}))
	if err != nil {
		return fmt.Errorf("cannot write to the store %s: %w", f.db.Path(), err)
	}
	return nil
}

func apply(tx *bbolt.Tx, records []store.Record) error {
	b, err := tx.CreateBucketIfNotExists(bucket)
	for _, r := range records {
		switch {
		case err != nil:
			return err
		case r.Value == nil:
			err = b.Delete([]byte(r.Key))
		default:
			err = b.Put([]byte(r.Key), r.Value)
		}
	}
	return err
}

func (*file) Held() bool            { return true }
func (*file) Lost() <-chan struct{} { return nil }
func (f *file) Close() error        { return f.db.Close() }
