package nm

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/internal/ledger"
)

const (
	// parallelUploads keeps a backlog of logs from crowding out containers' own use of HDFS.
	parallelUploads = 2
	uploadPatience  = 15 * time.Minute
)

// aggregateLogs moves an ended application's logs to HDFS. If it cannot, they
// stay on the node for as long as it keeps logs. It may be repeated.
func (n *NodeManager) aggregateLogs(app *ledger.Application) {
	if n.transient || !logs.Aggregate.Get(n.conf) {
		return
	}
	credentials, _ := token.ParseCredentials(app.Credentials) // if they are damaged, a secured HDFS refuses the upload
	files := hdfsclient.New(n.conf, hdfsclient.Options{User: app.User, Credentials: &credentials, Host: n.host})
	defer files.Close()
	root, err := files.Resolve(logs.ArchiveRoot.Get(n.conf))
	if err == nil && root.IsLocal() {
		return
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(n.life, uploadPatience)
		defer cancel()
		_, err = backoff.Retry(ctx, func() (none struct{}, err error) {
			if err = n.uploadLogs(ctx, files, root, app.ID); errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) {
				err = backoff.Permanent(err)
			}
			return none, err
		}, backoff.WithMaxElapsedTime(uploadPatience/2))
	}
	if err == nil {
		n.logs.Discard(app.ID)
	} else if n.life.Err() == nil {
		n.tally.unarchived.Add(1)
		n.log.Warn("cannot move logs to HDFS, so they stay on this node", "application", app.ID, "key", logs.ArchiveRoot.Name, "error", err)
	}
}

func (n *NodeManager) uploadLogs(ctx context.Context, files *hdfsclient.Client, root hdfsclient.Path, app ids.Application) error {
	select {
	case n.uploads <- struct{}{}:
		defer func() { <-n.uploads }()
	case <-ctx.Done():
		return ctx.Err()
	}
	containers, err := n.logs.List(app)
	if containers = slices.DeleteFunc(containers, func(c logs.Container) bool { return len(c.Files) == 0 }); len(containers) == 0 {
		return err
	}
	dir := root.Join(logs.ArchiveDir(files.User(), app))
	if _, err := files.MakeHome(ctx, root); err != nil {
		return err
	}
	// Readers pass over a name that does not end as an archive's does.
	archive, draft := dir.Join(logs.ArchiveName(n.Address())), dir.Join(logs.ArchiveName(n.Address())+".tmp")
	if _, err := files.Stat(ctx, archive); !errors.Is(err, fs.ErrNotExist) {
		return err // an earlier run made it, and may have removed some of what it holds
	}
	if err := files.RemoveAll(ctx, draft); err != nil {
		return err
	}
	w, err := files.Create(ctx, draft, hdfsclient.CreateOptions{Mode: 0o600})
	if err != nil {
		return err
	}
	defer w.Abort() //nolint:errcheck // The next try removes the draft.
	if err := logs.WriteArchive(w, containers, n.logs.Use); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return files.Rename(ctx, draft, archive)
}
