// Package registry keeps account of users' tokens, so that they can be listed and revoked.
//
// A token with a serial is valid only while the registry has its entry. So if
// the store is lost, tokens stop working rather than revoked ones working again.
// A token without one was made by the secret's holder alone, such as the first,
// which `bobbin init` makes before any ResourceManager runs. It has no entry, and
// ends with all of its user's tokens, or with its key.
//
// A delegated token is one that a user has asked for, as Hadoop's clients do. It
// lapses unless it is renewed, outlives no token that it was asked for with, and
// cannot be used to ask for another.
//
// An entry holds no password. Each change is stored before it is acknowledged.
package registry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/token"
)

var (
	renewInterval = conf.Duration("yarn.resourcemanager.delegation.token.renew-interval", 24*time.Hour, time.Millisecond,
		"How long a token that a client has fetched with getDelegationToken lasts unless it is renewed.")
	maxLifetime = conf.Duration("yarn.resourcemanager.delegation.token.max-lifetime", 7*24*time.Hour, time.Millisecond,
		"How long such a token can be renewed for.")
)

const (
	// maxDelegated is how many delegated tokens one user may have at a time.
	maxDelegated = 1000
	// listedFor is how long an operator's token stays in the list after it has ended.
	listedFor = 30 * 24 * time.Hour
)

// Entry describes a token.
type Entry struct {
	token.User
	Note      string `json:",omitempty"`
	Delegated bool   `json:",omitempty"`
	// Parent is the serial of the token with which a delegated one was asked for.
	Parent int32 `json:",omitempty"`
	// Until is when it ends, or is zero. Only a delegated token's can be before Expires.
	Until   time.Time `json:",omitzero"`
	Revoked time.Time `json:",omitzero"`
}

// ended returns when the token stopped being valid, or zero if it has not.
func (e Entry) ended(now time.Time) time.Time {
	if e.Revoked.IsZero() && now.After(e.Until) {
		return e.Until
	}
	return e.Revoked
}

// Registry is the tokens of one cluster. It is safe for concurrent use.
type Registry struct {
	store                      Store
	renewInterval, maxLifetime time.Duration

	// changing is held across a write to the store, for which checks must not wait.
	changing sync.Mutex
	mu       sync.RWMutex
	entries  map[int32]Entry
	// cutoffs says, by user, up to when the tokens that were issued are revoked.
	cutoffs map[string]time.Time
}

// Open reads what the store holds.
func Open(c *conf.Config, store Store) (*Registry, error) {
	r := &Registry{
		store: store, renewInterval: renewInterval.Get(c), maxLifetime: maxLifetime.Get(c),
		entries: map[int32]Entry{}, cutoffs: map[string]time.Time{},
	}
	return r, r.load()
}

// now is as exact as a token's times are.
func now() time.Time { return time.UnixMilli(time.Now().UnixMilli()) }

// Check returns why a genuine token is not valid, or nil.
func (r *Registry) Check(claims token.User) error {
	_, err := r.Find(claims)
	return err
}

// Find returns the entry of a genuine token, if it is valid. One without a serial gets a bare entry.
func (r *Registry) Find(claims token.User) (Entry, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	e := Entry{User: claims, Until: claims.Expires}
	if claims.Serial != 0 {
		// Serials come round again, in a new store or once the highest has been forgotten.
		if e = r.entries[claims.Serial]; e.Name != claims.Name || !e.Issued.Equal(claims.Issued) {
			return Entry{}, fmt.Errorf("the ResourceManager has no record of token %d of %s: it has ended, or the ResourceManager's state was lost",
				claims.Serial, claims.Name)
		}
	}
	switch e = r.resolve(e); {
	case !e.Revoked.IsZero():
		return Entry{}, fmt.Errorf("the token of %s was revoked at %s", e.Name, e.Revoked.Format(time.RFC3339))
	case !e.ended(now()).IsZero():
		return Entry{}, fmt.Errorf("the token of %s expired at %s", e.Name, e.Until.Format(time.RFC3339))
	}
	return e, nil
}

// resolve applies to an entry the revocations of its user and of its parent, each of which is one write.
func (r *Registry) resolve(e Entry) Entry {
	if e.Revoked.IsZero() {
		e.Revoked = r.entries[e.Parent].Revoked
	}
	if cutoff, ok := r.cutoffs[e.Name]; ok && e.Revoked.IsZero() && !e.Issued.After(cutoff) {
		e.Revoked = cutoff
	}
	return e
}

// List returns every entry, by serial.
func (r *Registry) List() []Entry {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var all []Entry
	for _, serial := range slices.Sorted(maps.Keys(r.entries)) {
		all = append(all, r.resolve(r.entries[serial]))
	}
	return all
}

// Create enters a token that the operator will sign with a key. A lifetime of zero has no end.
func (r *Registry) Create(user string, lifetime time.Duration, key int32, note string) Entry {
	r.changing.Lock()
	defer r.changing.Unlock()
	e := Entry{User: token.User{Name: user, KeyID: key}, Note: note}
	if lifetime > 0 {
		e.Expires = now().Add(lifetime)
	}
	e.Until = e.Expires
	return r.add(e)
}

// Delegate enters a token for the holder of another, or for a user who has only claimed a name.
func (r *Registry) Delegate(holder token.User, renewer string, key int32) (Entry, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	parent, err := r.Find(holder)
	if err != nil {
		return Entry{}, err
	}
	if parent.Delegated {
		return Entry{}, errors.New("a token from getDelegationToken cannot fetch another")
	}
	held := slices.DeleteFunc(r.List(), func(e Entry) bool { return e.Name != holder.Name || !e.Delegated || !e.ended(now()).IsZero() })
	if len(held) >= maxDelegated {
		return Entry{}, fmt.Errorf("%s has %d tokens from getDelegationToken, which is the limit: cancel some", holder.Name, maxDelegated)
	}
	e := Entry{User: token.User{Name: holder.Name, Renewer: renewer, KeyID: key}, Delegated: true, Parent: parent.Serial}
	e.Expires = earlier(now().Add(r.maxLifetime), parent.Until)
	e.Until = earlier(now().Add(r.renewInterval), e.Expires)
	return r.add(e), nil
}

// earlier takes a zero limit for none.
func earlier(t, limit time.Time) time.Time {
	if !limit.IsZero() && limit.Before(t) {
		return limit
	}
	return t
}

// add numbers and dates an entry, and forgets those that nobody needs.
func (r *Registry) add(e Entry) Entry {
	e.Serial, e.Issued = 1, now()
	if cutoff, ok := r.cutoffs[e.Name]; ok && !e.Issued.After(cutoff) {
		e.Issued = cutoff.Add(time.Millisecond)
	}
	// A child has the higher serial, and goes first, so none is left without its parent's revocation.
	for _, old := range slices.Backward(r.List()) {
		e.Serial = max(e.Serial, old.Serial+1)
		if ended := old.ended(now()); !ended.IsZero() && (old.Delegated || time.Since(ended) > listedFor) {
			r.forget(old.Serial)
		}
	}
	r.put(e)
	return e
}

// Renew extends a delegated token as far as it may be. It returns when the token now ends, or zero for never.
func (r *Registry) Renew(claims token.User) (time.Time, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	e, err := r.Find(claims)
	if err == nil && e.Delegated {
		e.Until = earlier(now().Add(r.renewInterval), e.Expires)
		r.put(e)
	}
	return e.Until, err
}

// Revoke ends a token, and those that were fetched with it. It may be repeated.
func (r *Registry) Revoke(serial int32) (Entry, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	e, ok := r.entries[serial]
	if !ok {
		return e, fmt.Errorf("there is no token %d; `bobbin token list` shows them", serial)
	}
	if e = r.resolve(e); e.Revoked.IsZero() {
		e.Revoked = now()
		r.put(e)
	}
	return e, nil
}

// RevokeUser ends every token that a user has now, with an entry or without. It returns the entries that were valid.
func (r *Registry) RevokeUser(user string) []Entry {
	r.changing.Lock()
	defer r.changing.Unlock()
	valid := slices.DeleteFunc(r.List(), func(e Entry) bool { return e.Name != user || !e.ended(now()).IsZero() })
	times := []time.Time{now(), r.cutoffs[user]}
	for _, e := range valid {
		times = append(times, e.Issued) // in case a clock has gone back
	}
	cutoff := slices.MaxFunc(times, time.Time.Compare)
	r.putCutoff(user, cutoff)
	for i := range valid {
		valid[i].Revoked = cutoff
	}
	return valid
}

// maxText bounds a token's note and its renewer's name, which are stored.
const maxText = 256

// CheckText refuses a token's note or renewer that is too long.
func CheckText(what, text string) error {
	if len(text) > maxText {
		return fmt.Errorf("the token's %s has %d bytes, and the limit is %d", what, len(text), maxText)
	}
	return nil
}

// Name is what messages call the token with a serial.
func Name(serial int32) string { return "token " + strconv.Itoa(int(serial)) }
