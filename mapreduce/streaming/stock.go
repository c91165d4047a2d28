package streaming

import (
	"bytes"

	"github.com/bobbin/bobbin/internal/conf"
	mr "github.com/bobbin/bobbin/mapreduce"
)

// stockClass builds the step that stands for one of Hadoop's classes.
type stockClass = func(c *conf.Config, in input, reads shape) (step, error)

var stockMappers = map[string]stockClass{
	"IdentityMapper": identity,
	"InverseMapper": byRecord(func(key, value []byte, out emit) error {
		return out(value, key)
	}),
	"TokenCountMapper": byRecord(countTokens),
	"FieldSelectionMapReduce": func(c *conf.Config, in input, _ shape) (step, error) {
		return selectionMapper(c, in.plainText)
	},
}

var stockReducers = map[string]stockClass{
	"IdentityReducer":         identity,
	"LongSumReducer":          folding(longSums),
	"ValueAggregatorCombiner": folding(combineAggregates),
	"ValueAggregatorReducer":  folding(reportAggregates),
	"FieldSelectionMapReduce": func(c *conf.Config, _ input, _ shape) (step, error) { return selectionReducer(c) },
}

func identity(_ *conf.Config, _ input, reads shape) (step, error) {
	return step{yields: reads, run: func(_ *attempt, in feed, out emit) error { return in(out) }}, nil
}

// byRecord is a class that needs only the record in hand.
func byRecord(handle func(key, value []byte, out emit) error) stockClass {
	return func(*conf.Config, input, shape) (step, error) {
		return step{run: func(_ *attempt, in feed, out emit) error {
			return in(func(key, value []byte) error { return handle(key, value, out) })
		}}, nil
	}
}

var one = []byte("1")

func countTokens(_, line []byte, out emit) error {
	for word := range mr.Words(line) {
		if err := out(word, one); err != nil {
			return err
		}
	}
	return nil
}

// folder reduces one key's values at a time.
type folder struct {
	begin func(key []byte) (aggregator, error)
	end   func(key []byte, result aggregator, out emit) error
}

// folding is a class that gives each key's values to an aggregator.
func folding(newFolder func() folder) stockClass {
	run := func(_ *attempt, in feed, out emit) error {
		f := newFolder()
		var group []byte
		var current aggregator
		end := func() error {
			if current == nil {
				return nil
			}
			return f.end(group, current, out)
		}
		err := in(func(key, value []byte) (err error) {
			if current == nil || !bytes.Equal(key, group) {
				if err := end(); err != nil {
					return err
				}
				group = append(group[:0], key...)
				if current, err = f.begin(group); err != nil {
					return permanent("cannot aggregate key %.200q: %v", key, err)
				}
			}
			if err := current.add(value); err != nil {
				return permanent("cannot aggregate key %.200q: its value %.200q %v", key, value, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return end()
	}
	return func(*conf.Config, input, shape) (step, error) { return step{run: run}, nil }
}
