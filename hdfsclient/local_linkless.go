package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

var errLink = fmt.Errorf("%w: it is a link, or is reached by one", fs.ErrPermission)

// linklessDisk is the local disk beneath [Options.NoLinksIn]. It opens each name within the
// directory that it has just opened, so no rename can outrun it. An [os.Root] would follow
// a link from one user's directory into another's.
type linklessDisk struct {
	localDisk
	root Path
}

// at calls use with the directory that holds p, and p's name in it.
func (d linklessDisk) at(p Path, use func(dir int, name string) error) error {
	if p.Dir() == d.root {
		return use(unix.AT_FDCWD, p.path)
	}
	dir, err := d.openFile(p.Dir())
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(int(dir.Fd()), p.Base())
}

func (d linklessDisk) openFile(p Path) (file *os.File, err error) {
	err = d.at(p, func(dir int, name string) error {
		fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if err == nil {
			file = os.NewFile(uintptr(fd), p.path)
		}
		return err
	})
	if errors.Is(err, unix.ELOOP) {
		err = errLink
	}
	return file, lookupCause(err)
}

func (d linklessDisk) open(ctx context.Context, p Path, offset, _ int64) (source, int64, error) {
	file, err := d.openFile(p)
	if err != nil {
		return nil, 0, err
	}
	return readFrom(ctx, file, offset)
}

func (d linklessDisk) stat(_ context.Context, p Path) (info FileInfo, err error) {
	err = d.at(p, func(dir int, name string) (err error) {
		info, err = statIn(dir, name, p)
		return err
	})
	return info, err
}

func statIn(dir int, name string, p Path) (FileInfo, error) {
	return statLocal(p, func(_ string, st *unix.Stat_t) error {
		err := unix.Fstatat(dir, name, st, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil && st.Mode&unix.S_IFMT == unix.S_IFLNK {
			return errLink
		}
		return err
	})
}

// list leaves links out, and gives no blocks.
func (d linklessDisk) list(ctx context.Context, p Path, _ bool) (entries []FileInfo, _ error) {
	if self, err := d.stat(ctx, p); err != nil {
		return nil, err
	} else if !self.IsDir {
		return []FileInfo{self}, nil
	}
	dir, err := d.openFile(p)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	slices.Sort(names)
	for _, name := range names {
		if info, err := statIn(int(dir.Fd()), name, p.Join(name)); err == nil {
			entries = append(entries, info)
		}
	}
	return entries, cause(err)
}
