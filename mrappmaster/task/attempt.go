package task

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
)

// Runner runs an attempt in a worker. It returns soon after ctx ends, and
// turns a panic in the user's code into a *Failure.
type Runner func(ctx context.Context, attempt *Attempt) (Result, error)

// Attempt is one run of a task: what to do, and where to say how it is going.
type Attempt struct {
	ID             ids.TaskAttempt
	MasterAttempt  int32 // which of the job's masters started it, from 1
	Maps, Reducers int
	Shared         []byte  // Plan.Shared
	Split          []byte  // Split.Data, for a map
	Shuffle        Shuffle // for a reducer
	MemoryMB       int     // the size of the worker's container

	Counters counters.Set
	Progress Progress
}

// Result is what a successful attempt reports besides its counters.
type Result struct {
	// Digest sums up a map's output. Two attempts whose records differ have different digests.
	Digest uint64
	// Wrote means that a map has files to commit although the job has reducers.
	Wrote bool
}

// Failure is an attempt's error, with what the user needs to find its cause.
type Failure struct { //nolint:errname // it is the word that users, counters and the journal use
	Message string
	Stack   string // of a panic, or of an attempt that timed out
	Excerpt string // the end of Message, if that only quotes the attempt's log
	Input   string // the file and offset, or the key, that was being handled
	// Permanent means that another attempt would fail alike, so none is made.
	Permanent bool
}

func (f *Failure) Error() string { return f.Message }

// FailureOf returns a new Failure with err's whole text, and the details of any Failure that err wraps.
func FailureOf(err error) *Failure {
	var failure Failure
	if known, ok := errors.AsType[*Failure](err); ok {
		failure = *known
	}
	failure.Message = err.Error()
	return &failure
}

// Shuffle tells a reducer where map output is.
type Shuffle interface {
	// Secret is the key that signs requests to the shuffle services.
	Secret() []byte
	// Next waits for map outputs that it has not yet returned. A map appears
	// again, as a later attempt, when it has been rerun.
	Next(ctx context.Context) ([]MapOutput, error)
	// Unfetchable reports an output that is lost, corrupt or out of reach, so that its map reruns.
	Unfetchable(ctx context.Context, output MapOutput, cause error) error
}

// MapOutput is the output of a finished map.
type MapOutput struct {
	Attempt ids.TaskAttempt
	// Address is the host:port of the shuffle service that has it. It is empty
	// for a map whose failure the job tolerates: there is nothing to fetch.
	Address string
}

// Progress is how far an attempt has come. It is safe for concurrent use.
type Progress struct {
	score   atomic.Uint64
	status  atomic.Pointer[string]
	fetched atomic.Pointer[time.Time]
	beats   atomic.Int64
	heavy   atomic.Pointer[[]HeavyKey]

	// OnFetched, if set before the attempt runs, is called by SetFetched.
	OnFetched func()
}

// SetScore records the share of its input that the attempt has handled, from 0
// to 1. A reducer's score starts once it has fetched everything.
func (p *Progress) SetScore(score float64) {
	p.score.Store(math.Float64bits(score))
	p.Beat()
}

// Score returns the latest score.
func (p *Progress) Score() float64 { return math.Float64frombits(p.score.Load()) }

// SetStatus records what the attempt is doing, in words.
func (p *Progress) SetStatus(status string) {
	p.status.Store(&status)
	p.Beat()
}

// Status returns the latest status.
func (p *Progress) Status() string {
	if status := p.status.Load(); status != nil {
		return *status
	}
	return ""
}

// SetFetched records that a reducer has all map output and begins to reduce.
func (p *Progress) SetFetched() {
	if p.OnFetched != nil {
		p.OnFetched()
	}
	p.fetched.Store(new(time.Now()))
	p.Beat()
}

// Fetched reports whether SetFetched was called.
func (p *Progress) Fetched() bool { return p.fetched.Load() != nil }

// SinceFetched returns how long ago SetFetched was called, which it must have been.
func (p *Progress) SinceFetched() time.Duration { return time.Since(*p.fetched.Load()) }

// HeavyKey is one of a reducer's keys with the most records.
type HeavyKey struct {
	Key     string
	Records int64
}

// SetHeavyKeys records a reducer's heaviest keys so far. The caller must not change them afterwards.
func (p *Progress) SetHeavyKeys(keys []HeavyKey) { p.heavy.Store(&keys) }

// HeavyKeys returns the latest heavy keys.
func (p *Progress) HeavyKeys() []HeavyKey {
	if keys := p.heavy.Load(); keys != nil {
		return *keys
	}
	return nil
}

// Beat records a sign of life.
func (p *Progress) Beat() { p.beats.Add(1) }

// Beats counts the signs of life. An attempt is hung while neither this nor a counter changes.
func (p *Progress) Beats() int64 { return p.beats.Load() }
