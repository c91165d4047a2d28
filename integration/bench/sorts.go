package main

import (
	"context"

	"github.com/dustin/go-humanize"

	"github.com/bobbin/bobbin/integration/bench/inputs"
)

const keySort = "integration/bench/keysort"

// structKeys is the row in which a sort by a struct should take at most limit times as long as one by as many bytes.
func structKeys(limit float64) measurement {
	return func(ctx context.Context, l *lab) ([]result, error) {
		j, err := teraSort(gigabyte)(ctx, l)
		if err != nil {
			return nil, err
		}
		by := func(key string) *entry {
			j.program, j.args = keySort, []string{key, in, out}
			return l.enter(defaultBobbin, j).named("by " + key)
		}
		typed, raw := by("struct"), by("bytes")
		if err := l.takeTurns(ctx, typed, raw); err != nil {
			return nil, err
		}
		return []result{compare("sort of 1 GB by a struct key", typed, raw).atMost(typed.median()/raw.median(), limit)}, nil
	}
}

// sortShapes is the row in which no shape of input should take more than limit times as long to sort as the random one.
func sortShapes(size, limit float64) measurement {
	return func(ctx context.Context, l *lab) (results []result, err error) {
		sorted := layout{key: beforeTab, total: true}
		pairs := job{program: keySort, args: []string{"pairs", in, out}, distant: true}
		var entries []*entry
		for _, shape := range inputs.Shapes {
			j, err := pairs.over(size, sorted, shape).sorting(sorted)(ctx, l)
			if err != nil {
				return nil, err
			}
			entries = append(entries, l.enter(defaultBobbin, j).named(shape.Name))
		}
		if err := l.takeTurns(ctx, entries...); err != nil {
			return nil, err
		}
		random := entries[0]
		for _, e := range entries[1:] {
			results = append(results, compare("sort of "+humanize.Bytes(uint64(size)), e, random).atMost(e.median()/random.median(), limit))
		}
		return results, nil
	}
}
