// Package split finds a job's input files and divides them among maps.
//
// A part is a byte range of one file, and a split is the parts that one map
// reads. A file's parts cover it exactly once. Large files are cut at block
// boundaries, and small ones are packed together by where they lie.
package split

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
)

var (
	recursive = conf.Bool("mapreduce.input.fileinputformat.input.dir.recursive", false,
		"Whether the directories within an input directory are read too.")
	ignoreSubdirs = conf.Bool("mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", false,
		"Whether the directories within an input directory are passed over, where they are not read. Otherwise they are an error.")
)

const (
	parallelListings = 16
	// manyMatches is where listing a directory gets cheaper than asking about each of a glob's matches in it.
	manyMatches = 32
)

// QualifyInputs respells a job's input arguments so that they mean the same on every node.
func QualifyInputs(env program.Env) error {
	inputs := program.Inputs(env.Conf)
	for i, input := range inputs {
		patterns := hdfsclient.SplitPathList(input)
		if len(patterns) == 0 {
			return fmt.Errorf("input %q names no path", input)
		}
		for j, text := range patterns {
			pattern, err := env.FS.ResolvePattern(text)
			if err != nil {
				return fmt.Errorf("input %q: %w", text, err)
			}
			patterns[j] = pattern.String()
		}
		inputs[i] = strings.Join(patterns, ",")
	}
	program.SetInputs(env.Conf, inputs)
	return nil
}

// List returns the files that the input arguments name, with their block
// locations. Within directories and globs it skips names that start with _ or a dot.
func List(ctx context.Context, env program.Env, inputs []string) ([]hdfsclient.FileInfo, error) {
	l := lister{env.FS, recursive.Get(env.Conf), ignoreSubdirs.Get(env.Conf)}
	return gather(ctx, hdfsclient.SplitPathList(strings.Join(inputs, ",")), func(ctx context.Context, text string) ([]hdfsclient.FileInfo, error) {
		files, err := l.pattern(ctx, text)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("input path does not exist: %w", err)
		}
		return files, err
	})
}

type lister struct {
	fs                       *hdfsclient.Client
	recursive, ignoreSubdirs bool
}

func (l lister) pattern(ctx context.Context, text string) ([]hdfsclient.FileInfo, error) {
	pattern, err := l.fs.Resolve(text)
	if err != nil {
		return nil, err
	}
	if literal, ok := hdfsclient.Literal(text); ok {
		plain, err := l.fs.Resolve(literal)
		if err != nil {
			return nil, err
		}
		// A backslash may also be part of a name, which Glob tries.
		if files, err := l.path(ctx, plain); plain == pattern || !errors.Is(err, fs.ErrNotExist) {
			return files, err
		}
	}
	matches, err := l.fs.Glob(ctx, pattern)
	if err != nil {
		return nil, err
	}
	if matches = slices.DeleteFunc(matches, hidden); len(matches) == 0 {
		return nil, fmt.Errorf("input %s matches only names that start with _ or a dot, which are skipped", pattern)
	}
	located, err := l.locate(ctx, matches)
	if err != nil {
		return nil, err
	}
	return gather(ctx, matches, func(ctx context.Context, match hdfsclient.FileInfo) ([]hdfsclient.FileInfo, error) {
		if file, ok := located[match.Path]; ok && !file.IsDir {
			return []hdfsclient.FileInfo{file}, nil
		}
		return l.path(ctx, match.Path)
	})
}

// locate lists the directories that hold many of the matched files.
func (l lister) locate(ctx context.Context, matches []hdfsclient.FileInfo) (map[hdfsclient.Path]hdfsclient.FileInfo, error) {
	counts := map[hdfsclient.Path]int{}
	var dirs []hdfsclient.Path
	for _, match := range matches {
		if dir := match.Path.Dir(); !match.IsDir {
			if counts[dir]++; counts[dir] == manyMatches {
				dirs = append(dirs, dir)
			}
		}
	}
	files, err := gather(ctx, dirs, l.fs.ListLocated)
	located := make(map[hdfsclient.Path]hdfsclient.FileInfo, len(files))
	for _, file := range files {
		located[file.Path] = file
	}
	return located, err
}

// path lists a file, or the files in a directory.
func (l lister) path(ctx context.Context, path hdfsclient.Path) ([]hdfsclient.FileInfo, error) {
	entries, err := l.fs.ListLocated(ctx, path)
	if err != nil {
		return nil, err
	}
	var files []hdfsclient.FileInfo
	var dirs []hdfsclient.Path
	for _, entry := range entries {
		switch {
		case entry.Path != path && hidden(entry):
		case !entry.IsDir:
			files = append(files, entry)
		case l.recursive:
			dirs = append(dirs, entry.Path)
		case !l.ignoreSubdirs:
			return nil, fmt.Errorf("input %s is a directory within a directory: to read it, set %s=true", entry.Path, recursive.Name)
		}
	}
	deeper, err := gather(ctx, dirs, l.path)
	return append(files, deeper...), err
}

func hidden(file hdfsclient.FileInfo) bool {
	name := file.Path.Base()
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

// gather lists items side by side, and joins the listings in the items' order.
func gather[T any](ctx context.Context, items []T, list func(context.Context, T) ([]hdfsclient.FileInfo, error)) ([]hdfsclient.FileInfo, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelListings)
	listings := make([][]hdfsclient.FileInfo, len(items))
	for i, item := range items {
		group.Go(func() (err error) {
			listings[i], err = list(ctx, item)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(listings...), err
}
