package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
)

// Trash moves p to the user's trash, where Hadoop would put it, and returns its
// new path. It does nothing, and returns the zero Path, if neither the client
// nor the NameNode has fs.trash.interval set, or if p is in the trash already.
func (c *Client) Trash(ctx context.Context, p Path) (Path, error) {
	var root Path
	var inUse bool
	err := c.do(ctx, "find the trash for", p, func(fsys fileSystem) (err error) {
		root, inUse, err = fsys.trashRoot(ctx, p, c.User())
		return err
	})
	switch {
	case err != nil, !inUse && keyTrashInterval.Get(c.conf) <= 0, root.Contains(p):
		return Path{}, err
	case p.Contains(root):
		return Path{}, fmt.Errorf("Cannot move %q to the trash, as it contains the trash", p) //nolint:staticcheck // They are Hadoop's words.
	}
	// What was deleted earlier under the same name stays, and the newcomer gets a suffix.
	dir := root
	for name := range strings.SplitSeq("Current"+p.Dir().path, "/") {
		parent := dir
		for dir = parent.Join(name); c.isFile(ctx, dir); {
			dir = parent.Join(name + timestamp())
		}
	}
	for _, made := range []Path{root, dir} {
		if err := c.Mkdirs(ctx, made, 0o700); err != nil {
			return Path{}, err
		}
	}
	for to := dir.Join(p.Base()); ; to = dir.Join(p.Base() + timestamp()) {
		if err := c.rename(ctx, p, to, toTrash); !errors.Is(err, fs.ErrExist) {
			return to, err
		}
	}
}

func (c *Client) isFile(ctx context.Context, p Path) bool {
	info, err := c.Stat(ctx, p)
	return err == nil && !info.IsDir
}

func timestamp() string { return strconv.FormatInt(time.Now().UnixMilli(), 10) }

func (h *hdfs) trashRoot(ctx context.Context, p Path, user string) (Path, bool, error) {
	defaults, err := h.serverDefaults(ctx)
	return Path{p.scheme, p.authority, "/user"}.Join(user, ".Trash"), defaults.GetTrashInterval() != 0, err
}

func (localDisk) trashRoot(context.Context, Path, string) (Path, bool, error) {
	home, _ := os.UserHomeDir() // Without a home, the trash is in the working directory.
	return LocalPath(home).Join(".Trash"), false, nil
}
