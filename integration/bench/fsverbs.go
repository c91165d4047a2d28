package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bench/inputs"
	"github.com/bobbin/bobbin/integration/bobbin"
)

// A command is a line to time, and a word that its output must have once for each item, if it prints any.
type command struct{ line, word string }

// treeVerbs run in this order, each on what the last has left, and leave nothing. LOCAL is a tree of small files.
var treeVerbs = []command{
	{"-put LOCAL TREE", ""},
	{"-ls -R TREE", ".txt"},
	{"-ls TREE/*/*", ".txt"},
	{"-du TREE/*", ".txt"},
	{"-count TREE/*/*", ".txt"},
	{"-test -s TREE/*/*", ""},
	{"-cat TREE/*/*", "needle"},
	{"-text TREE/*/*", "needle"},
	{"-getmerge TREE/* /dev/stdout", "needle"},
	{"-get TREE LOCAL.copy", ""},
	{"-chmod -R 700 TREE", ""},
	{"-chown -R ann TREE", ""},
	{"-chgrp -R staff TREE", ""},
	{"-mkdir TREE.flat TREE.copy", ""},
	{"-mv TREE/*/* TREE.flat", ""},
	{"-rmdir TREE/* TREE", ""},
	{"-cp TREE.flat/* TREE.copy", ""},
	{"-rm TREE.flat/*", "Deleted"},
	{"-touchz TREE.flat/empty", ""},
	{"-rm -r TREE.flat TREE.copy", ""},
}

// fileVerbs are likewise, for one file.
var fileVerbs = []command{{line: "-put LOCAL TREE"}, {line: "-cp TREE TREE.copy"}, {line: "-get TREE LOCAL.copy"}, {line: "-tail TREE"}, {line: "-rm TREE TREE.copy"}}

// fsVerbs is the row in which each verb's time should grow no faster than its files or their size. Two are raced with Hadoop's.
func fsVerbs(ctx context.Context, l *lab) ([]result, error) {
	const files, size, times = 500, 200 * megabyte, 10
	var small, large []*entry
	for entries, share := range map[*[]*entry]float64{&small: 1.0 / times, &large: 1} {
		count := l.scaled(files * share)
		tree := l.path(onDisk, fmt.Sprint("tree-", count))
		file, err := l.input(ctx, inputs.Random, size*share, onDisk)
		if err := errors.Join(err, l.keep(ctx, tree, func() error { return l.writeTree(ctx, tree, count) })); err != nil {
			return nil, err
		}
		*entries = append(l.enterVerbs(treeVerbs, tree, count, fmt.Sprint(count, " files")), l.enterVerbs(fileVerbs, file, 1, humanize.Bytes(uint64(size*share)))...)
	}
	results, err := l.growths(ctx, "`bobbin fs`", small, large, times)
	if err != nil || l.alone {
		return results, err
	}

	count, tree := l.scaled(files), l.path(onHDFS, "tree")
	if err := l.keep(ctx, tree, func() error { return l.writeTree(ctx, tree, count) }); err != nil {
		return nil, err
	}
	for _, c := range []command{{"-ls -R " + tree.Path(), ".txt"}, {"-cat " + tree.Path() + "/*/*", "needle"}} {
		args := strings.Fields(c.line)
		ours := c.enter("Bobbin", count, l.bobbin.CLI, "fs")
		theirs := &entry{name: "Hadoop", run: func(ctx context.Context) error {
			_, err := l.hdfs.FS(ctx, args...)
			return err
		}}
		if err := l.takeTurns(ctx, ours, theirs); err != nil {
			return nil, err
		}
		results = append(results, compare(fmt.Sprintf("`fs %s` of %d files", args[0], count), ours, theirs).atLeast(theirs.median()/ours.median(), 1))
	}
	return results, nil
}

func (l *lab) enterVerbs(verbs []command, local hdfsclient.Path, items int64, size string) (entries []*entry) {
	paths := strings.NewReplacer("LOCAL", local.Path(), "TREE", l.path(onHDFS, local.Base()).Path())
	for _, c := range verbs {
		e := command{paths.Replace(c.line), c.word}.enter("`"+c.line+"`, "+size, items, l.bobbin.CLI, "fs")
		e.prepare = func(ctx context.Context) error { return l.fs.RemoveAll(ctx, local.Dir().Join(local.Base()+".copy")) }
		entries = append(entries, e)
	}
	return entries
}

// enter returns the entry that runs the command after some first words.
func (c command) enter(name string, items int64, cli bobbin.CLI, first ...string) *entry {
	var printed bobbin.Output
	return &entry{
		name: name,
		run: func(ctx context.Context) (err error) {
			printed, err = cli.Run(ctx, append(first, strings.Fields(c.line)...)...)
			return err
		},
		finish: func(context.Context) error { return c.check(string(printed), items) },
	}
}

func (c command) check(printed string, items int64) error {
	if n := int64(strings.Count(printed, c.word)); c.word != "" && n < items {
		return fmt.Errorf("it gave %q %d times, for %d items", c.word, n, items)
	}
	return nil
}

// growths times the small entries and then the large, each in order, and pairs them up.
func (l *lab) growths(ctx context.Context, work string, small, large []*entry, times float64) (results []result, err error) {
	if err := l.takeTurns(ctx, append(small[:len(small):len(small)], large...)...); err != nil {
		return nil, err
	}
	for i := range small {
		results = append(results, growth(work, small[i], large[i], times))
	}
	return results, nil
}

// writeTree writes files of 10 kB, ten to a directory.
func (l *lab) writeTree(ctx context.Context, root hdfsclient.Path, files int64) error {
	text := []byte(strings.Repeat("some hay\n", 1100) + "needle\n")
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := range files {
		writers.Go(func() error {
			return l.fs.WriteFile(ctx, root.Join(fmt.Sprint(i/10), fmt.Sprint(i, ".txt")), text, hdfsclient.CreateOptions{})
		})
	}
	return writers.Wait()
}
