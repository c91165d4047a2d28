package hdfsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// maxAlternatives bounds the patterns that a glob's braces stand for.
const maxAlternatives = 100_000

// SplitPathList splits a list of paths or globs at the commas that are neither
// inside braces nor escaped. It drops empty items.
func SplitPathList(list string) []string {
	return slices.DeleteFunc(splitAlternatives(list), func(item string) bool { return item == "" })
}

func splitAlternatives(list string) []string {
	var items []string
	start := 0
	scanBraces(list, func(i, depth int) bool {
		if list[i] == ',' && depth == 0 {
			items, start = append(items, list[start:i]), i+1
		}
		return true
	})
	return append(items, list[start:])
}

// scanBraces visits each unescaped byte with the number of braces around it,
// until visit returns false.
func scanBraces(s string, visit func(i, depth int) bool) {
	depth := 0
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' {
			i++
			continue
		}
		if s[i] == '}' && depth > 0 {
			depth--
		}
		if !visit(i, depth) {
			return
		}
		if s[i] == '{' {
			depth++
		}
	}
}

// expandBraces appends the brace-free patterns that pattern stands for.
func expandBraces(patterns []string, pattern string) ([]string, error) {
	open, end := -1, -1
	scanBraces(pattern, func(i, depth int) bool {
		if open < 0 && pattern[i] == '{' {
			open = i
		} else if open >= 0 && depth == 0 {
			end = i
		}
		return end < 0
	})
	if end < 0 {
		if len(patterns) == maxAlternatives {
			return nil, fmt.Errorf("the braces stand for more than %d paths", maxAlternatives)
		}
		return append(patterns, pattern), nil
	}
	for _, choice := range splitAlternatives(pattern[open+1 : end]) {
		var err error
		if patterns, err = expandBraces(patterns, pattern[:open]+choice+pattern[end+1:]); err != nil {
			return nil, err
		}
	}
	return patterns, nil
}

// Literal returns the text that a glob stands for once its escapes are undone, unless it has a wildcard or braces.
func Literal(pattern string) (text string, ok bool) {
	var plain strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		} else if strings.IndexByte(`*?[{`, pattern[i]) >= 0 {
			return "", false
		}
		plain.WriteByte(pattern[i])
	}
	return plain.String(), true
}

// ResolvePattern is [Client.Resolve] for a glob. The working directory's name is escaped, as it is no part of the pattern.
func (c *Client) ResolvePattern(text string) (Path, error) {
	pattern, err := c.Resolve(text)
	if err != nil || splitURI(text).scheme != "" {
		return pattern, err
	}
	here, err := c.Resolve(".")
	return here.joinPattern(text), err
}

// LocalPattern is [LocalPath] for a glob, in the same way.
func LocalPattern(text string) Path { return LocalPath(".").joinPattern(text) }

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`, `}`, `\}`, `,`, `\,`)

func (p Path) joinPattern(text string) Path {
	if !path.IsAbs(text) {
		text = path.Join(escapeGlob.Replace(p.path), text)
	}
	p.path = path.Clean(text)
	return p
}

// Glob describes the files and directories that match pattern, in order of
// path. It fails with [fs.ErrNotExist] if there are none.
//
// The syntax is Hadoop's: * ? [a-c] [!a] [^a] {a,b}, and \ to escape. A name that
// matches nothing as a pattern is tried as it stands, so a directory called
// "run[1]" needs no escapes.
func (c *Client) Glob(ctx context.Context, pattern Path) (matches []FileInfo, err error) {
	err = c.do(ctx, "find", pattern, func(fsys fileSystem) error {
		patterns, err := expandBraces(nil, pattern.path)
		if err != nil {
			return err
		}
		g := globber{fsys: fsys, listings: map[Path][]FileInfo{}}
		root := Path{pattern.scheme, pattern.authority, "/"}
		for _, p := range patterns {
			if err := g.walk(ctx, root, strings.Split(path.Clean(p), "/")); err != nil {
				return err
			}
		}
		if len(g.matches) == 0 && patterns[0] != pattern.path {
			if err := g.walk(ctx, root, strings.Split(pattern.path, "/")); err != nil {
				return err
			}
		}
		if len(g.matches) == 0 {
			return errNotExist
		}
		slices.SortFunc(g.matches, func(a, b FileInfo) int { return cmp.Compare(a.Path.path, b.Path.path) })
		matches = slices.CompactFunc(g.matches, func(a, b FileInfo) bool { return a.Path == b.Path })
		return nil
	})
	return matches, err
}

type globber struct {
	fsys     fileSystem
	listings map[Path][]FileInfo
	matches  []FileInfo
}

// walk collects what matches the elements beneath dir.
func (g *globber) walk(ctx context.Context, dir Path, elements []string) error {
	for len(elements) > 0 && !strings.ContainsAny(elements[0], `*?[\`) {
		dir, elements = dir.Join(elements[0]), elements[1:]
	}
	if len(elements) == 0 {
		info, err := g.fsys.stat(ctx, dir)
		if err == nil {
			g.matches = append(g.matches, info)
		}
		return unlessMissing(err)
	}
	entries, err := g.matching(ctx, dir, elements[0])
	if err != nil {
		return err
	}
	if len(elements) == 1 {
		g.matches = append(g.matches, entries...)
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir {
			if err := g.walk(ctx, entry.Path, elements[1:]); err != nil {
				return err
			}
		}
	}
	return nil
}

// matching returns the entries of dir that one element of a pattern matches.
func (g *globber) matching(ctx context.Context, dir Path, element string) ([]FileInfo, error) {
	entries, ok := g.listings[dir]
	if !ok {
		var err error
		if entries, err = g.fsys.list(ctx, dir, false); unlessMissing(err) != nil {
			return nil, pathError("list", dir, err)
		}
		g.listings[dir] = entries
	}
	// path.Match negates with ^ alone. The first two pairs pass over escapes.
	pattern := strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, `[!`, `[^`).Replace(element)
	var matched, literal []FileInfo
	for _, entry := range entries {
		if entry.Path == dir {
			continue // A file lists itself.
		}
		if ok, _ := path.Match(pattern, entry.Path.Base()); ok {
			matched = append(matched, entry)
		} else if entry.Path.Base() == element {
			literal = append(literal, entry)
		}
	}
	if len(matched) > 0 {
		return matched, nil
	}
	if _, err := path.Match(pattern, ""); err != nil && len(literal) == 0 {
		return nil, fmt.Errorf("%q: %w", element, err)
	}
	return literal, nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
