// Package renewal decides when applications' HDFS tokens are renewed and cancelled.
// It does no I/O, and is not safe for concurrent use.
//
// An application holds its tokens from its submission until it has ended and its
// nodes have cleared up after it, which includes moving its logs to HDFS. Nodes are
// waited for as long as they say that they are at it, and silent ones for a time. An errand
// is one call to a NameNode: the caller takes errands from [Ledger.Due], runs
// them, and answers each with [Ledger.Done].
//
//   - A token that is held is renewed when half of its time is left, up to its maximum lifetime.
//   - A token is cancelled when its last holder lets go, unless any holder asked to keep it.
//   - A token enters only after its NameNode has renewed it. That checks its
//     password, which cancelling does not, so nobody can have another's token cancelled.
//   - A token has at most one errand at a time.
package renewal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/token"
)

const (
	noteKind = "hdfs-token"
	version  = 1

	firstPause, longestPause = time.Second, time.Minute
)

// Cluster tells of applications, and stores notes.
type Cluster interface {
	IsLive(ids.Application) bool
	IsCleared(ids.Application) bool
	LastUncleared(ids.Application) time.Time
	Keep(kind, name string, value []byte)
	Kept(kind string) map[string][]byte
}

// Lease is a token, and when it lapses unless it is renewed.
type Lease struct {
	Token            token.Token
	Expires, MaxDate time.Time
}

// Errand asks for a token to be renewed, or else cancelled.
type Errand struct {
	Lease
	Cancel  bool
	Holders []ids.Application
}

// note is what is stored of a token, as JSON, under the SHA-256 of the token.
type note struct {
	Version int
	Token   token.Token
	MaxDate int64 // in Unix milliseconds, since a NameNode's may be past the year 9999
	Holders []ids.Application
	Keep    bool
}

type entry struct {
	note
	expires, due time.Time
	pause        time.Duration // after the last errand, if that failed
	busy         bool
	// letGo holds, for each holder that has ended, when its nodes are waited for no longer, unless one is still at work.
	letGo map[ids.Application]time.Time
}

// Ledger is the tokens that a ResourceManager looks after.
type Ledger struct {
	cluster Cluster
	linger  time.Duration
	entries map[string]*entry
}

// Open reads the stored tokens, which are all due at once. linger is how long an ended application's silent nodes are waited for.
func Open(cluster Cluster, linger time.Duration) (*Ledger, error) {
	l := &Ledger{cluster, linger, map[string]*entry{}}
	for name, data := range cluster.Kept(noteKind) {
		var n note
		err := json.Unmarshal(data, &n)
		if n.Version > version {
			err = fmt.Errorf("its format is version %d, and this Bobbin reads version %d", n.Version, version)
		}
		if err != nil {
			return nil, fmt.Errorf("the stored %s %s: %w", noteKind, name, err)
		}
		l.entries[name] = newEntry(n)
	}
	return l, nil
}

func newEntry(n note) *entry {
	return &entry{note: n, expires: time.UnixMilli(n.MaxDate), letGo: map[ids.Application]time.Time{}}
}

func nameOf(t token.Token) string { return fmt.Sprintf("%x", sha256.Sum256(t.Marshal())) }

// Hold enters an application's tokens, which have just been renewed. It may be repeated.
func (l *Ledger) Hold(app ids.Application, leases []Lease, keep bool, now time.Time) {
	for _, lease := range leases {
		name := nameOf(lease.Token)
		e := l.entries[name]
		if e == nil {
			e = newEntry(note{Version: version, Token: lease.Token, MaxDate: lease.MaxDate.UnixMilli()})
			l.entries[name] = e
		}
		if !slices.Contains(e.Holders, app) {
			e.Holders = append(e.Holders, app)
		}
		e.Keep = e.Keep || keep
		e.renewed(lease.Expires, now)
		l.save(name, e)
	}
}

func (e *entry) renewed(expires, now time.Time) {
	e.expires, e.pause, e.due = expires, 0, now.Add(expires.Sub(now)/2)
	if expires.UnixMilli() >= e.MaxDate { // it can gain no more, and the next errand finds that it has ended
		e.due = now.Add(max(expires.Sub(now), longestPause))
	}
}

// Due returns the errands to begin now. Call it every second or so.
func (l *Ledger) Due(now time.Time) (errands []Errand) {
	for name, e := range l.entries {
		if !e.busy && l.release(name, e, func(app ids.Application) bool { return l.hasLetGo(e, app, now) }) && !now.Before(e.due) {
			errands = append(errands, e.begin())
		}
	}
	return errands
}

// Surrender ends every hold, and returns the cancellations that follow. No errand may be running.
func (l *Ledger) Surrender() (errands []Errand) {
	for name, e := range l.entries {
		if l.release(name, e, func(ids.Application) bool { return true }) {
			errands = append(errands, e.begin())
		}
	}
	return errands
}

func (l *Ledger) hasLetGo(e *entry, app ids.Application, now time.Time) bool {
	if l.cluster.IsLive(app) {
		delete(e.letGo, app) // its submission was lost in a crash, and has been repeated
		return false
	}
	if _, noticed := e.letGo[app]; !noticed {
		e.letGo[app] = now.Add(l.linger)
	}
	if !now.Before(e.letGo[app]) { // no sooner, since it costs a look at every node
		e.letGo[app] = l.cluster.LastUncleared(app).Add(l.linger)
	}
	return l.cluster.IsCleared(app) || !now.Before(e.letGo[app])
}

// release drops the holders that are gone, and reports whether the token is still in the ledger.
func (l *Ledger) release(name string, e *entry, gone func(ids.Application) bool) bool {
	before := len(e.Holders)
	if e.Holders = slices.DeleteFunc(e.Holders, gone); len(e.Holders) == before {
		return true
	}
	maps.DeleteFunc(e.letGo, func(app ids.Application, _ time.Time) bool { return !slices.Contains(e.Holders, app) })
	if len(e.Holders) == 0 {
		if e.Keep {
			l.forget(name)
			return false
		}
		e.due, e.pause = time.Time{}, 0
	}
	l.save(name, e)
	return true
}

func (e *entry) begin() Errand {
	e.busy = true
	return Errand{Lease{e.Token, e.expires, time.UnixMilli(e.MaxDate)}, len(e.Holders) == 0, slices.Clone(e.Holders)}
}

// Result is how an errand ended.
type Result int

// The results.
const (
	Succeeded Result = iota
	Failed           // it may succeed later
	Invalid          // the NameNode knows the token no more
)

// Done takes an errand's result. After a renewal, the errand has the new expiry.
func (l *Ledger) Done(errand Errand, result Result, now time.Time) {
	name := nameOf(errand.Token)
	e := l.entries[name]
	e.busy = false
	// A NameNode renews a token that has lapsed until it has swept it away, so only a cancellation is pointless by then.
	pointless := now.UnixMilli() > e.MaxDate || len(e.Holders) == 0 && now.After(e.expires)
	switch {
	case result == Invalid, result == Succeeded && errand.Cancel, result == Failed && pointless:
		l.forget(name)
	case result == Succeeded:
		e.renewed(errand.Expires, now)
	default:
		e.pause = min(max(2*e.pause, firstPause), longestPause)
		e.due = now.Add(e.pause)
	}
}

func (l *Ledger) save(name string, e *entry) {
	data, err := json.Marshal(e.note)
	if err != nil {
		panic(err) // a note holds nothing that JSON lacks
	}
	l.cluster.Keep(noteKind, name, data)
}

func (l *Ledger) forget(name string) {
	delete(l.entries, name)
	l.cluster.Keep(noteKind, name, nil)
}
