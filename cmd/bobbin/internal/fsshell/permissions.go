package fsshell

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	octalMode  = regexp.MustCompile(`^0?[01]?[0-7]{3}$`)
	modeClause = regexp.MustCompile(`^([ugoa]*)([-+=])([rwxXt]*)$`)
)

const sticky = 0o1000

// applyMode returns the mode that chmod's text gives a file or directory.
func applyMode(text string, mode fs.FileMode, isDir bool) (fs.FileMode, error) {
	bits := uint64(mode.Perm())
	if mode&fs.ModeSticky != 0 {
		bits |= sticky
	}
	if octalMode.MatchString(text) {
		bits, err := strconv.ParseUint(text, 8, 32)
		return toMode(bits), err
	}
	var searchable uint64
	if isDir || bits&0o111 != 0 {
		searchable = 0o111
	}
	meanings := map[rune]uint64{
		'u': 0o700, 'g': 0o070, 'o': sticky | 0o007, 'a': sticky | 0o777,
		'r': 0o444, 'w': 0o222, 'x': 0o111, 'X': searchable, 't': sticky,
	}
	union := func(letters string) (all uint64) {
		for _, letter := range letters {
			all |= meanings[letter]
		}
		return all
	}
	for clause := range strings.SplitSeq(text, ",") {
		parts := modeClause.FindStringSubmatch(strings.TrimSpace(clause))
		if parts == nil {
			return 0, usageError(fmt.Sprintf("chmod : mode '%s' does not match the expected pattern.", text))
		}
		whose := union(parts[1])
		if whose == 0 {
			whose = union("a")
		}
		switch named := whose & union(parts[3]); parts[2] {
		case "+":
			bits |= named
		case "-":
			bits &^= named
		default:
			bits = bits&^whose | named
		}
	}
	return toMode(bits), nil
}

func toMode(bits uint64) fs.FileMode {
	if bits&sticky != 0 {
		return fs.FileMode(bits).Perm() | fs.ModeSticky
	}
	return fs.FileMode(bits)
}

func (c *call) chmod() error {
	text := c.args[0]
	if _, err := applyMode(text, 0, false); err != nil {
		return err
	}
	return c.change("permissions", func(it item) error {
		mode, err := applyMode(text, it.Mode, it.IsDir)
		if err != nil || mode == it.Mode {
			return err
		}
		return c.FS.Chmod(c.ctx, it.Path, mode)
	})
}

func (c *call) chown() error {
	owner, group, _ := strings.Cut(c.args[0], ":")
	if owner+group == "" {
		return usageError("want OWNER, OWNER:GROUP or :GROUP")
	}
	return c.setOwner(owner, group)
}

func (c *call) chgrp() error { return c.setOwner("", c.args[0]) }

func (c *call) setOwner(owner, group string) error {
	return c.change("ownership", func(it item) error {
		if (owner == "" || owner == it.Owner) && (group == "" || group == it.Group) {
			return nil
		}
		return c.FS.Chown(c.ctx, it.Path, owner, group)
	})
}

// change applies a change to the operands after the first and, with -R, to all beneath them.
func (c *call) change(what string, apply func(item) error) error {
	var walk func(item) step
	walk = func(it item) step {
		if !it.exists {
			return result(problem(it.name, isMissing))
		}
		if err := apply(it); err != nil {
			return result(fmt.Errorf("changing %s of '%s': %s", what, it.name, describe(err)))
		}
		if !it.IsDir || !c.has("R") {
			return result(nil)
		}
		children, err := c.children(it)
		children = slices.DeleteFunc(children, func(child item) bool { return isLink(child.Path) }) // It may lead out of the tree.
		return func() error {
			overlap(c, children, fetching, walk)
			return err
		}
	}
	items := c.items(c.args[1:])
	overlap(c, items, fetching.ifApart(items), walk)
	return nil
}
