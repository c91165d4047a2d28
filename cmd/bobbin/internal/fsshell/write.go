package fsshell

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
)

// isStream reports whether p is a local pipe or device, such as /dev/stdout, whatever that leads to.
func isStream(p hdfsclient.Path) bool {
	if !p.IsLocal() {
		return false
	}
	info, err := os.Stat(p.Path())
	return err == nil && !info.IsDir() &&
		(!info.Mode().IsRegular() || strings.HasPrefix(p.Path(), "/dev/std") || strings.HasPrefix(p.Path(), "/dev/fd/"))
}

// isLink reports whether p is a local symbolic link.
func isLink(p hdfsclient.Path) bool {
	if !p.IsLocal() {
		return false
	}
	info, err := os.Lstat(p.Path())
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// write makes target appear whole, or not at all. The file grows under a hidden name, which jobs skip.
func (c *call) write(target item, replace bool, fill func(io.Writer) error) error {
	if target.IsDir || target.exists && !replace {
		return problem(target.name, isThere)
	}
	if target.Path == hdfsclient.LocalPath("/dev/stdout") {
		return fill(c.Stdout) // Opened anew, it would have an offset of its own.
	}
	if isStream(target.Path) {
		stream, err := os.OpenFile(target.Path.Path(), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(stream), stream.Close())
	}
	partial := target.Path.Dir().Join("." + rand.Text() + "._COPYING_")
	file, err := c.FS.Create(c.ctx, partial, hdfsclient.CreateOptions{})
	if err != nil {
		return err
	}
	if err = fill(file); err == nil {
		err = file.Close()
	}
	if err != nil {
		return errors.Join(err, file.Abort())
	}
	publish := c.FS.Rename
	if replace {
		publish = c.FS.Replace
	}
	if err = publish(c.ctx, partial, target.Path); err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrExist) {
		err = problem(target.name, isThere)
	}
	return errors.Join(err, c.FS.Remove(context.WithoutCancel(c.ctx), partial))
}

func (c *call) touchz() error {
	c.changeEach(c.items(c.args), func(it item) error {
		switch {
		case it.IsDir:
			return problem(it.name, isDirectory)
		case it.exists:
			// A file that is still being written has no size yet, but has bytes.
			file, err := c.FS.Open(c.ctx, it.Path)
			if err != nil {
				return err
			}
			defer file.Close()
			if file.Size() > 0 {
				return problem(it.name, "Not a zero-length file")
			}
			return c.FS.SetTimes(c.ctx, it.Path, time.Now(), time.Now())
		}
		if err := c.needParent(it); err != nil {
			return err
		}
		return c.FS.WriteFile(c.ctx, it.Path, nil, hdfsclient.CreateOptions{})
	})
	return nil
}

func (c *call) mkdir() error {
	c.changeEach(c.items(c.args), func(it item) error {
		switch {
		case it.exists && !it.IsDir:
			return problem(it.name, notDirectory)
		case it.exists && !c.has("p"):
			return problem(it.name, isThere)
		}
		// Hadoop 1 made parents without being asked, and its scripts rely on that.
		return c.FS.Mkdirs(c.ctx, it.Path, 0)
	})
	return nil
}
