package fsshell

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
)

func (c *call) rm() error {
	for _, operand := range c.args {
		items, err := c.expand(operand)
		if c.report(err); err != nil {
			continue
		}
		if len(items) == 0 {
			items = []item{{name: operand}}
		}
		if items[0].exists || !c.has("f") {
			overlap(c, items, changing.ifApart(items), c.remove)
		}
	}
	return nil
}

func (c *call) remove(it item) step {
	switch {
	case !it.exists:
		return result(problem(it.name, isMissing))
	case it.IsDir && !c.has("r") && !c.has("R"):
		return result(problem(it.name, isDirectory))
	case !c.has("skipTrash"):
		to, err := c.FS.Trash(c.ctx, it.Path)
		if err != nil {
			return result(fmt.Errorf("%s. Consider using -skipTrash option", describe(err)))
		}
		if !to.IsZero() {
			return say(c.Stderr, "%s INFO fs.TrashPolicyDefault: Moved: '%s' to trash at: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), it.Path, to)
		}
	}
	remove := c.FS.Remove
	if it.IsDir {
		remove = c.FS.RemoveAll
	}
	if err := remove(c.ctx, it.Path); err != nil {
		return result(err)
	}
	return say(c.out, "Deleted %s\n", it.name)
}

func say(w io.Writer, format string, args ...any) step {
	return func() error {
		fmt.Fprintf(w, format, args...)
		return nil
	}
}

func (c *call) rmdir() error {
	c.changeEach(c.items(c.args), existing(func(it item) error {
		if !it.IsDir {
			return problem(it.name, notDirectory)
		}
		err := c.FS.Remove(c.ctx, it.Path)
		switch {
		case !errors.Is(err, hdfsclient.ErrNotEmpty):
			return err
		case c.has("-ignore-fail-on-non-empty"):
			return nil
		}
		return problem(it.name, "Directory is not empty")
	}))
	return nil
}
