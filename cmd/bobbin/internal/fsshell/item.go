package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/bobbin/bobbin/hdfsclient"
)

// item is a path, and what was there when it was last looked at.
type item struct {
	hdfsclient.FileInfo
	name   string
	exists bool
}

// The words in which Hadoop tells what is wrong with an item. Scripts match them.
const (
	isMissing    = "No such file or directory"
	isThere      = "File exists"
	isDirectory  = "Is a directory"
	notDirectory = "Is not a directory"
)

func problem(name, what string) error { return fmt.Errorf("`%s': %s", name, what) }

// describe words a file system's refusal as Hadoop does.
func describe(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && strings.HasPrefix(pathErr.Err.Error(), "Permission denied") {
		return pathErr.Err.Error()
	}
	if errors.Is(err, syscall.EPIPE) {
		return "Unable to write to output stream."
	}
	return err.Error()
}

var scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:(//[^/]+|/)`)

func missing(p hdfsclient.Path, name string) item {
	return item{FileInfo: hdfsclient.FileInfo{Path: p}, name: name}
}

func (c *call) look(p hdfsclient.Path, name string) (item, error) {
	info, err := c.FS.Stat(c.ctx, p)
	if errors.Is(err, fs.ErrNotExist) {
		return missing(p, name), nil
	}
	return item{info, name, true}, err
}

// local returns the item that an operand names on the local disk, unless it has a scheme. It is no glob.
func (c *call) local(operand string) (item, error) {
	if !scheme.MatchString(operand) {
		return c.look(hdfsclient.LocalPath(operand), operand)
	}
	p, err := c.FS.Resolve(operand)
	if err != nil {
		return item{}, err
	}
	return c.look(p, operand)
}

// expand returns the items that an operand stands for. A plain path stands for
// one even if nothing is there; a glob may stand for none.
func (c *call) expand(operand string) ([]item, error) {
	pattern, err := c.FS.ResolvePattern(operand)
	if err != nil {
		return nil, err
	}
	matches, err := c.FS.Glob(c.ctx, pattern)
	if errors.Is(err, fs.ErrNotExist) {
		plain, isPlain := hdfsclient.Literal(operand)
		if !isPlain {
			return nil, nil
		}
		p, err := c.FS.Resolve(plain)
		if err != nil {
			return nil, err
		}
		it, err := c.look(p, plain)
		return []item{it}, err
	}
	items := make([]item, len(matches))
	for i, match := range matches {
		items[i] = item{match, c.spell(match.Path, operand), true}
	}
	return items, err
}

// spell names p in the manner of an operand: qualified, absolute or relative.
func (c *call) spell(p hdfsclient.Path, operand string) string {
	switch prefix := scheme.FindStringSubmatch(operand); {
	case prefix != nil && (prefix[1] == "/" || p.IsLocal()):
		return p.Scheme() + "://" + p.Path()
	case prefix != nil:
		return prefix[0] + p.Path()
	case path.IsAbs(operand):
		return p.Path()
	}
	here, _ := c.FS.Resolve(".") // It cannot fail where the operand did not.
	relative, _ := filepath.Rel(here.Path(), p.Path())
	return relative
}

// items expands operands, and reports those that stand for nothing.
func (c *call) items(operands []string) (all []item) {
	overlap(c, operands, fetching, func(operand string) step {
		items, err := c.expand(operand)
		if err == nil && len(items) == 0 {
			err = problem(operand, isMissing)
		}
		if err != nil {
			return result(err)
		}
		return func() error {
			all = append(all, items...)
			return nil
		}
	})
	return all
}

// visit calls do for each item, and reports what goes wrong.
func (c *call) visit(items []item, do func(item) error) {
	overlap(c, items, inTurn, func(it item) step { return result(do(it)) })
}

// existing wraps a visitor of items that must exist.
func existing(do func(item) error) func(item) error {
	return func(it item) error {
		if !it.exists {
			return problem(it.name, isMissing)
		}
		return do(it)
	}
}

// each visits what the call's operands stand for, which must exist.
func (c *call) each(do func(item) error) error {
	c.visit(c.items(c.args), existing(do))
	return nil
}

// orHere makes the working directory the operand of a call that has none.
func (c *call) orHere() {
	if len(c.args) == 0 {
		c.args = []string{"."}
	}
}

func (it item) childName(base string) string {
	if it.name == "." {
		return base
	}
	return strings.TrimSuffix(it.name, "/") + "/" + base
}

func (c *call) children(dir item) ([]item, error) {
	entries, err := c.FS.List(c.ctx, dir.Path)
	items := make([]item, len(entries))
	for i, entry := range entries {
		items[i] = item{entry, dir.childName(entry.Path.Base()), true}
	}
	return items, err
}

// needParent refuses a new item whose directory is missing.
func (c *call) needParent(it item) error {
	parent, err := c.look(it.Path.Dir(), "")
	if err == nil && !parent.exists {
		return missingParent(it)
	}
	return err
}

func missingParent(it item) error {
	return problem(it.name, fmt.Sprintf("%s: `%s'", isMissing, it.Path))
}
