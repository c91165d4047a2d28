package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/mrappmaster/placement"
)

// The contenders.
const (
	fifo       = string(placement.FIFO)
	prearrange = string(placement.Prearrange)
	lookahead  = string(placement.Lookahead)
	// bound is the default policy on a copy of the input that has every block on every host.
	bound          = "bound"
	apacheHadoop   = "Hadoop on Apache YARN"
	apacheBobbin   = "lookahead on Apache YARN"
	withoutNode    = "without the node"
	withBackups    = "speculation"
	withoutBackups = "no speculation"
)

var policies = []string{fifo, prearrange, lookahead, bound}

var (
	sortSettings = hadoop.Settings{
		"mapreduce.job.reduces":                         strconv.Itoa(reducers),
		"mapreduce.input.fileinputformat.split.minsize": strconv.Itoa(blockSize),
	}
	// noSpeculation keeps backups from mending a policy's mistakes, and from counting against it.
	noSpeculation = hadoop.Settings{"mapreduce.map.speculative": "false", "mapreduce.reduce.speculative": "false"}
)

// A contender is one way to sort an input.
type contender struct {
	name     string
	command  func(ctx context.Context, args ...string) *exec.Cmd
	settings hadoop.Settings
	input    *input
	slowNode bool
}

// try makes a cell's nth layout, and runs the contenders on it.
func (l *lab) try(ctx context.Context, c cell, nth int) (trial, error) {
	t := trial{Cell: c, Runs: map[string]outcome{}}
	if err := l.resize(ctx, c.Hosts); err != nil {
		return t, err
	}
	in, err := l.generate(ctx, c, "/input", replication)
	if err != nil {
		return t, err
	}
	var contenders []contender
	if c.SlowNode {
		contenders, err = l.speculators(ctx, in)
	} else {
		contenders, err = l.placers(ctx, in, nth)
	}
	if err != nil {
		return t, err
	}
	if turn := nth % max(len(contenders), 1); turn > 0 { // so that none always goes first
		contenders = slices.Concat(contenders[turn:], contenders[:turn])
	}
	visitors, err := l.visitors(ctx, in, nth)
	if err != nil {
		return t, err
	}
	for _, who := range slices.Concat(contenders, visitors) {
		run, err := l.sort(ctx, who, nth == 0)
		if err != nil {
			return t, fmt.Errorf("%s: %w", who.name, err)
		}
		log.Printf("%s, layout %d, %s: %.1f s, %d of %d maps non-local; DataNodes served %d local and %d remote blocks",
			c, nth+1, who.name, run.Seconds, run.NonLocal, run.Launched, blocks(run.Served.Local), blocks(run.Served.Remote))
		t.Runs[who.name] = run
	}
	return t, l.remove(ctx, in.dir)
}

// placers returns the contenders that differ in where they put maps, and starts what they need.
func (l *lab) placers(ctx context.Context, in *input, nth int) (all []contender, err error) {
	for _, policy := range l.policies {
		if policy != bound {
			settings := noSpeculation.With(hadoop.Settings{"bobbin.placement.policy": policy})
			all = append(all, contender{name: policy, command: l.whole.Command, settings: settings, input: in})
		}
	}
	if slices.Contains(l.policies, bound) && nth%2 == 0 { // the bound's layout is always the same, so fewer runs will do
		if l.everywhere != nil && l.everywhere.cell != in.cell {
			err, l.everywhere = l.remove(ctx, l.everywhere.dir), nil
		}
		if err == nil && l.everywhere == nil {
			l.everywhere, err = l.generate(ctx, in.cell, "/everywhere", in.Hosts)
		}
		all = append(all, contender{name: bound, command: l.whole.Command, settings: noSpeculation, input: l.everywhere})
	}
	return all, err
}

// visitors returns the contenders on Apache YARN, which runs only while it is needed. Hadoop is last, since its
// master lingers for seconds after the job.
func (l *lab) visitors(ctx context.Context, in *input, nth int) ([]contender, error) {
	if in.cell != l.cells()[0] || nth >= l.apacheLayouts {
		return nil, release(&l.apache)
	}
	if l.apache == nil {
		if err := l.startApache(ctx); err != nil {
			return nil, err
		}
	}
	example := func(ctx context.Context, args ...string) *exec.Cmd {
		return l.apache.Command(ctx, hadoop.Examples, args...)
	}
	return []contender{
		{name: apacheBobbin, command: l.bobbinOnApache().Command, settings: noSpeculation, input: in},
		{name: apacheHadoop, command: example, settings: noSpeculation, input: in},
	}, nil
}

// speculators returns the contenders that differ in how they meet a slow node, and starts what they need.
func (l *lab) speculators(ctx context.Context, in *input) (all []contender, err error) {
	if l.shortOfOne == nil {
		if l.shortOfOne, err = l.startBobbin(ctx, in.Hosts-1); err != nil {
			return nil, err
		}
	}
	return []contender{
		{name: withoutNode, command: l.shortOfOne.Command, input: in},
		{name: withBackups, command: l.whole.Command, input: in, slowNode: true},
		{name: withoutBackups, command: l.whole.Command, settings: noSpeculation, input: in, slowNode: true},
	}, nil
}

// sort times the whole command.
func (l *lab) sort(ctx context.Context, who contender, validate bool) (run outcome, err error) {
	output := "/output-" + rand.Text() // a lingering Hadoop master deletes files under its own
	in := who.input
	syscall.Sync() // or this run would pay for the writes before it
	var printed []byte
	var before reads
	err = l.throttled(in, func() (err error) {
		if before, err = l.served(ctx); err != nil {
			return err
		}
		if who.slowNode {
			defer l.slowLastHost()()
		}
		args := slices.Concat([]string{"terasort"}, sortSettings.With(who.settings).Flags(), []string{in.dir, output})
		start := time.Now()
		printed, err = who.command(ctx, args...).CombinedOutput()
		run.Seconds = time.Since(start).Seconds()
		return err
	})
	if err != nil {
		return run, fmt.Errorf("%w\n%s", err, printed)
	}
	after, err := l.served(ctx)
	if err != nil {
		return run, err
	}
	counter := bobbin.Output(printed).Counter
	run.Served = reads{after.Local - before.Local, after.Remote - before.Remote}
	run.Launched = counter("Launched map tasks")
	run.NonLocal = run.Launched - counter("Data-local map tasks")
	run.RemoteBytes = counter("Input bytes read from other hosts")
	if counter("Shuffled Maps ") != in.maps()*reducers || counter("Reduce output records") != in.rows() {
		return run, fmt.Errorf("it should have sorted %d rows in %d maps and %d reducers:\n%s", in.rows(), in.maps(), reducers, printed)
	}
	if l.verbose && who.name != apacheHadoop {
		err = l.showAttempts(ctx, printed)
	}
	if run.Validated = validate; validate {
		err = errors.Join(err, l.validate(ctx, in, output))
	}
	return run, errors.Join(err, l.remove(ctx, output))
}
