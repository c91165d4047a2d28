package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
)

// parallelCopies is how many files are copied at once, unless -t says.
const parallelCopies = 16

// split parts the operands into sources and a destination, which is the working directory if there is only one.
func (c *call) split() (sources []string, destination string) {
	if last := len(c.args) - 1; last > 0 {
		return c.args[:last], c.args[last]
	}
	return c.args, "."
}

// destination returns the one item that an operand stands for.
func (c *call) destination(operand string) (item, error) {
	items, err := c.expand(operand)
	switch {
	case err != nil:
		return item{}, err
	case len(items) == 0:
		return item{}, problem(operand, isMissing)
	case len(items) > 1:
		return item{}, problem(operand, "Too many matches")
	}
	return items[0], nil
}

func (c *call) cp() error { return c.transfer(c.items, c.destination, c.copy) }

func (c *call) get() error { return c.transfer(c.items, c.local, c.copy) }

func (c *call) put() error {
	sources, operand := c.split()
	if len(sources) > 1 || sources[0] != "-" {
		return c.transfer(c.localItems, c.destination, c.copy)
	}
	target, err := c.destination(operand)
	if err == nil && target.IsDir {
		target, err = c.within(target, "-")
	}
	if err != nil {
		return err
	}
	return c.write(target, c.has("f"), func(w io.Writer) error {
		_, err := io.Copy(w, c.Stdin)
		return err
	})
}

func (c *call) moveFromLocal() error {
	return c.transfer(c.localItems, c.destination, func(source, target item) error {
		if source.IsDir && target.IsDir {
			return problem(target.name, isThere)
		}
		return c.copyTree(source, target, true)
	})
}

func (c *call) mv() error {
	return c.transfer(c.items, c.destination, func(source, target item) error {
		switch {
		case source.Path.Scheme() != target.Path.Scheme() || source.Path.Authority() != target.Path.Authority():
			return problem(source.name, "Does not match target filesystem")
		case target.exists:
			return problem(target.name, isThere)
		}
		return c.FS.Rename(c.ctx, source.Path, target.Path)
	})
}

// localItems is items for the local disk. An operand that names nothing is tried as a glob.
func (c *call) localItems(operands []string) (items []item) {
	for _, operand := range operands {
		it, err := c.local(operand)
		if c.report(err); err != nil {
			continue
		}
		switch _, isPlain := hdfsclient.Literal(operand); {
		case it.exists || isPlain:
			items = append(items, it)
		case scheme.MatchString(operand):
			items = append(items, c.items([]string{operand})...)
		default:
			items = append(items, c.items([]string{hdfsclient.LocalPattern(operand).String()})...)
		}
	}
	return items
}

// transfer finds each source's target, and gives both to carry.
func (c *call) transfer(findSources func([]string) []item, findDestination func(string) (item, error), carry func(source, target item) error) error {
	operands, operand := c.split()
	dst, err := findDestination(operand)
	if err != nil {
		return err
	}
	sources := findSources(operands)
	wantsDir := len(sources) > 1
	switch {
	case len(sources) == 0:
		return nil
	case wantsDir && !dst.exists:
		return problem(dst.name, isMissing)
	case wantsDir && !dst.IsDir:
		return problem(dst.name, notDirectory)
	case dst.exists && !dst.IsDir && !c.has("f"):
		return problem(dst.name, isThere)
	case !dst.exists && strings.HasSuffix(operand, "/"): // It must not become a file, which the next copy would replace.
		return missingParent(dst)
	case !dst.exists && c.name == "mv":
		if err := c.needParent(dst); err != nil {
			return err
		}
	}
	c.copyEach(sources, c.copying().ifApart(sources), existing(func(source item) (err error) {
		target := dst
		if dst.IsDir {
			if target, err = c.within(dst, source.Path.Base()); err != nil {
				return err
			}
		}
		if source.IsDir && resolved(source.Path).Contains(resolved(target.Path)) {
			if source.Path == target.Path {
				return identical(source, target)
			}
			return fmt.Errorf("`%s' to `%s': is a subdirectory of itself", source.name, target.name)
		}
		return carry(source, target)
	}))
	return nil
}

func identical(source, target item) error {
	return fmt.Errorf("`%s' to `%s': are identical", source.name, target.Path)
}

// resolved follows the symbolic links in a local path, as far as it exists.
func resolved(p hdfsclient.Path) hdfsclient.Path {
	if !p.IsLocal() || p == p.Dir() {
		return p
	}
	if name, err := filepath.EvalSymlinks(p.Path()); err == nil {
		return hdfsclient.LocalPath(name)
	}
	return resolved(p.Dir()).Join(p.Base())
}

func (c *call) within(dir item, base string) (item, error) {
	return c.look(dir.Path.Join(base), dir.childName(base))
}

func (c *call) copy(source, target item) error { return c.copyTree(source, target, false) }

// copyTree copies a file or a directory. If it is moving, it removes each source once its copy is complete.
func (c *call) copyTree(source, target item, moving bool) (err error) {
	if source.IsDir {
		// What a link leads to is not the link's to remove.
		err = c.copyDir(source, target, moving && !isLink(source.Path))
	} else {
		err = c.copyFile(source, target)
	}
	if err == nil && c.has("p") && !isStream(target.Path) {
		err = c.preserve(source, target.Path)
	}
	if err == nil && moving && !isStream(source.Path) {
		err = c.FS.Remove(c.ctx, source.Path)
	}
	return err
}

func (c *call) copyFile(source, target item) error {
	if c.has("f") && resolved(source.Path) == resolved(target.Path) {
		return identical(source, target)
	}
	return c.write(target, c.has("f"), func(w io.Writer) error { return c.copyTo(w, source, 0) })
}

func (c *call) copyDir(source, target item, moving bool) error {
	if target.exists && !target.IsDir {
		return problem(target.name, notDirectory)
	}
	if isLink(source.Path) && resolved(source.Path).Contains(resolved(source.Path.Dir())) {
		return problem(source.name, "Is a link to a directory that contains it")
	}
	children, err := c.children(source)
	if err == nil {
		err = c.FS.Mkdirs(c.ctx, target.Path, 0)
	}
	if err != nil {
		return err
	}
	c.copyEach(children, c.copying(), func(child item) error {
		if !target.exists { // nor then do its children
			base := child.Path.Base()
			return c.copyTree(child, missing(target.Path.Join(base), target.childName(base)), moving)
		}
		to, err := c.within(target, child.Path.Base())
		if err != nil {
			return err
		}
		return c.copyTree(child, to, moving)
	})
	return nil
}

func (c *call) copying() pace {
	threads, _ := strconv.Atoi(c.flags["t"]) // Hadoop too passes over a value that is no number.
	return pace{width: cmp.Or(max(threads, 0), parallelCopies), lead: changing.lead}
}

// copyEach carries files side by side. A directory waits for its step, as it reports on its children.
func (c *call) copyEach(sources []item, p pace, carry func(item) error) {
	overlap(c, sources, p, func(source item) step {
		if source.IsDir {
			return func() error { return carry(source) }
		}
		return result(carry(source))
	})
}

// preserve gives a copy its source's times and mode, and its owner and group where that is allowed, as cp -p does.
func (c *call) preserve(source item, target hdfsclient.Path) error {
	err := errors.Join(c.FS.SetTimes(c.ctx, target, source.ModTime, source.AccessTime), c.FS.Chmod(c.ctx, target, source.Mode))
	if err != nil || target.IsLocal() && os.Geteuid() != 0 {
		return err
	}
	if err := c.FS.Chown(c.ctx, target, source.Owner, source.Group); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}
