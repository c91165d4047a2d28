package streaming

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/streaming/internal/script"
)

type (
	// emit takes a record, which is valid only during the call.
	emit = func(key, value []byte) error
	// feed yields records, and returns the first error. It may be called on any goroutine.
	feed = func(emit) error
)

// step is a mapper, a combiner or a reducer.
type step struct {
	role    string
	command string // empty for a stock class
	run     func(a *attempt, in feed, out emit) error
	yields  shape
}

// shape is what a stream of records is like.
type shape struct {
	// noKey and noValue mean that a side is not there at all, so no separator is written for it.
	noKey, noValue bool
	// offsets means that keys are numbers, which sort and hash as such.
	offsets bool
}

// spec is what a job's settings mean.
type spec struct {
	input           input
	mapper, reducer step
	combiner        *step
	// combineApart means that the combiner's keys need not be the mapper's, so each partition is combined alone.
	combineApart bool
	order        order
	output       output
	mapOnly      bool
}

func newSpec(c *conf.Config) (s *spec, err error) {
	s = &spec{}
	var mapper, combiner, reducer string
	for key, command := range map[*conf.Key[string]]*string{&mapperCommand: &mapper, &combinerCommand: &combiner, &reducerCommand: &reducer} {
		if *command, err = url.QueryUnescape(key.Get(c)); err != nil {
			return nil, c.Invalid(key.Name, err)
		}
	}
	s.mapOnly = reducer == "NONE" || engine.ReducerCount.Get(c) == 0
	if strings.EqualFold(reducer, "aggregate") {
		reducer, combiner = "ValueAggregatorReducer", "ValueAggregatorCombiner"
	}
	mapping, mapErr := newDialect(c, mapKeys)
	reducing, reduceErr := newDialect(c, reduceKeys)
	s.input, err = newInput(c)
	if err := cmp.Or(err, mapErr, reduceErr); err != nil {
		return nil, err
	}
	if s.output, err = newOutput(c); err != nil {
		return nil, err
	}
	mapping.readsValueOnly = !mapping.readsKeyOnly && (s.input.plainText || ignoreKey.IsSet(c)) && ignoreKey.Get(c)
	if s.mapper, err = s.newStep(c, "mapper", cmp.Or(mapper, "IdentityMapper"), mapping, shape{offsets: s.input.offsets}); err != nil {
		return nil, err
	}
	if s.mapper.command != "" && mapping.readsValueOnly && s.input.readValues != nil {
		s.input.read = s.input.readValues
	}
	if s.mapOnly {
		return s, nil
	}

	if s.order, err = newOrder(c, s.mapper.yields); err != nil {
		return nil, err
	}
	if combiner != "" {
		combining, apart := reducing.forCombiner(mapping)
		st, err := s.newStep(c, "combiner", combiner, combining, s.mapper.yields)
		if err != nil {
			return nil, err
		}
		s.combiner, s.combineApart = &st, apart && st.command != ""
	}
	s.reducer, err = s.newStep(c, "reducer", cmp.Or(reducer, "IdentityReducer"), reducing, s.mapper.yields)
	return s, err
}

func (s *spec) newStep(c *conf.Config, role, command string, d dialect, reads shape) (st step, err error) {
	stock := stockReducers
	if role == "mapper" {
		stock = stockMappers
	}
	switch build, ok := stock[className(command)]; {
	case ok:
		st, err = build(c, s.input, reads)
	case len(script.Words(command)) == 0:
		err = fmt.Errorf("the %s %q names no program", role, command)
	default:
		st = d.step(role, command, reads)
	}
	st.role = role
	return st, err
}

// steps lists the steps that run.
func (s *spec) steps() []step {
	switch {
	case s.mapOnly:
		return []step{s.mapper}
	case s.combiner == nil:
		return []step{s.mapper, s.reducer}
	}
	return []step{s.mapper, *s.combiner, s.reducer}
}

// className drops the package from the name of one of Hadoop's own classes.
func className(name string) string {
	if strings.HasPrefix(name, "org.apache.hadoop.") {
		return name[strings.LastIndexByte(name, '.')+1:]
	}
	return name
}

// chooseClass returns what stands for the class that a key names.
func chooseClass[T any](c *conf.Config, key conf.Key[string], stock map[string]T) (T, error) {
	choice, ok := stock[className(key.Get(c))]
	if !ok {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(stock)), func(name string) bool { return name == "" })
		return choice, c.Invalid(key.Name, fmt.Errorf("no Java runs here, and the built-in classes are %s", strings.Join(names, ", ")))
	}
	return choice, nil
}
