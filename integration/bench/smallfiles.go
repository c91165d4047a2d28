package main

import (
	"bytes"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
)

// smallFiles is the row in which a word count of many files should take at most slowdown times as long as one of
// the same bytes in one file, plus the time that it takes merely to open and read them.
type smallFiles struct{ count, size, slowdown float64 }

func (s smallFiles) measure(ctx context.Context, l *lab) ([]result, error) {
	j, err := wordCount(s.count*s.size, onHDFS)(ctx, l)
	if err != nil {
		return nil, err
	}
	dir := l.path(onHDFS, "small-files")
	if err := l.keep(ctx, dir, func() error { return s.cut(ctx, l.fs, j.inputs[0], dir) }); err != nil {
		return nil, err
	}
	one := l.enter(defaultBobbin, j).named("one file")
	j.inputs = []hdfsclient.Path{dir}
	many := l.enter(defaultBobbin, j)
	reading := &entry{name: "reading", run: func(ctx context.Context) error { return l.readAll(ctx, dir) }}
	if err := l.takeTurns(ctx, many, one, reading); err != nil {
		return nil, err
	}
	limit := figure{
		Name:   fmt.Sprintf("%g times one file's %s, and %s to read them", s.slowdown, seconds.format(one.median()), seconds.format(reading.median())),
		Values: samples{s.slowdown*one.median() + reading.median()},
	}
	work := fmt.Sprintf("word count of %s files of %s", humanize.Commaf(s.count), humanize.Bytes(uint64(s.size)))
	return []result{result{Work: work, Ours: many.figure, Theirs: limit}.atMost(many.median()/limit.median(), 1)}, nil
}

// cut writes a file's lines again, as small files.
func (s smallFiles) cut(ctx context.Context, fs *hdfsclient.Client, whole, dir hdfsclient.Path) error {
	rest, err := fs.ReadFile(ctx, whole)
	if err != nil {
		return err
	}
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := 0; len(rest) > 0; i++ {
		end := bytes.LastIndexByte(rest[:min(int(s.size), len(rest))], '\n') + 1
		text := rest[:end]
		rest = rest[end:]
		writers.Go(func() error { return fs.WriteFile(ctx, dir.Join(fmt.Sprint(i)), text, hdfsclient.CreateOptions{}) })
	}
	return writers.Wait()
}
