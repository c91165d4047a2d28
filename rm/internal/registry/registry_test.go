package registry

import (
	"encoding/json"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/token"
)

const day = 24 * time.Hour

type memory map[string]map[string]json.RawMessage

func (m memory) Keep(kind, name string, value []byte) {
	if m[kind] == nil {
		m[kind] = map[string]json.RawMessage{}
	}
	if m[kind][name] = value; value == nil {
		delete(m[kind], name)
	}
}

func (m memory) Kept(kind string) map[string][]byte {
	records := map[string][]byte{}
	for name, value := range m[kind] {
		records[name] = value
	}
	return records
}

func open(t *testing.T, store Store) *Registry {
	r, err := Open(conf.New(), store)
	require.NoError(t, err)
	return r
}

// scenario runs on a fake clock. check asks both the registry and one opened afresh from its store.
func scenario(t *testing.T, run func(t *testing.T, r *Registry, check func(claims token.User, want string))) {
	synctest.Test(t, func(t *testing.T) {
		r := open(t, memory{})
		run(t, r, func(claims token.User, want string) {
			t.Helper()
			for _, asked := range []*Registry{r, open(t, r.store)} {
				if want == "valid" {
					assert.NoError(t, asked.Check(claims))
				} else {
					assert.ErrorContains(t, asked.Check(claims), want)
				}
			}
		})
	})
}

func delegate(t *testing.T, r *Registry, holder token.User) Entry {
	e, err := r.Delegate(holder, "oozie", 1)
	require.NoError(t, err)
	return e
}

func TestRevokingATokenEndsThoseFetchedWithIt(t *testing.T) {
	scenario(t, func(t *testing.T, r *Registry, check func(token.User, string)) {
		laptop, server := r.Create("ann", 0, 1, ""), r.Create("ann", day, 1, "")
		child, cousin := delegate(t, r, laptop.User), delegate(t, r, server.User)
		_, err := r.Revoke(laptop.Serial)
		require.NoError(t, err)
		check(laptop.User, "revoked")
		check(child.User, "revoked")
		check(server.User, "valid")
		check(cousin.User, "valid")

		_, err = r.Delegate(laptop.User, "", 1)
		assert.ErrorContains(t, err, "revoked")
		_, err = r.Renew(child.User)
		assert.ErrorContains(t, err, "revoked")
		_, err = r.Delegate(cousin.User, "", 1)
		assert.ErrorContains(t, err, "cannot fetch another")
		_, err = r.Revoke(99)
		assert.ErrorContains(t, err, "no token 99")
	})
}

func TestRevokingAUserEndsUnlistedTokensTooAndNoLaterOnes(t *testing.T) {
	scenario(t, func(t *testing.T, r *Registry, check func(token.User, string)) {
		unlisted, listed, others := token.User{Name: "ann", Issued: now()}, r.Create("ann", 0, 1, ""), r.Create("bob", 0, 1, "")
		child := delegate(t, r, unlisted)
		check(unlisted, "valid")
		assert.Len(t, r.RevokeUser("ann"), 2)
		for _, claims := range []token.User{unlisted, listed.User, child.User} {
			check(claims, "revoked")
		}
		check(others.User, "valid")
		later := r.Create("ann", 0, 1, "in the same millisecond")
		check(later.User, "valid")
		r.RevokeUser("ann")
		check(later.User, "revoked")
	})
}

func TestADelegatedTokenLastsWhileRenewedAndNoLongerThanItsParent(t *testing.T) {
	scenario(t, func(t *testing.T, r *Registry, check func(token.User, string)) {
		parent := r.Create("ann", 2*day, 1, "")
		renewed, left := delegate(t, r, parent.User), delegate(t, r, parent.User)
		for range 2 {
			time.Sleep(20 * time.Hour)
			_, err := r.Renew(renewed.User)
			require.NoError(t, err)
		}
		check(renewed.User, "valid")
		check(left.User, "expired")
		time.Sleep(8*time.Hour + time.Second)
		check(renewed.User, "expired")
		check(parent.User, "expired")
	})
}

func TestAForgottenTokenStaysInvalid(t *testing.T) {
	scenario(t, func(t *testing.T, r *Registry, check func(token.User, string)) {
		revoked := r.Create("ann", 0, 1, "")
		_, err := r.Revoke(revoked.Serial)
		require.NoError(t, err)
		time.Sleep(listedFor + time.Second)
		r.Create("bob", 0, 1, "")
		assert.Len(t, r.List(), 1)
		check(revoked.User, "no record")

		afterLoss := open(t, memory{})
		require.Equal(t, revoked.Serial, afterLoss.Create("ann", 0, 1, "").Serial)
		assert.ErrorContains(t, afterLoss.Check(revoked.User), "no record")
	})
}

func TestAUserCannotFillTheStore(t *testing.T) {
	scenario(t, func(t *testing.T, r *Registry, _ func(token.User, string)) {
		ann := token.User{Name: "ann", Issued: now()}
		for serial := range int32(maxDelegated) {
			r.put(Entry{User: token.User{Name: "ann", Serial: serial + 1}, Delegated: true})
		}
		_, err := r.Delegate(ann, "", 1)
		assert.ErrorContains(t, err, "the limit")
		_, err = r.Revoke(1)
		require.NoError(t, err)
		delegate(t, r, ann)
		assert.Len(t, r.store.Kept(tokenKind), maxDelegated)
	})
}

func TestStoredSampleIsReadAndALaterVersionRefused(t *testing.T) {
	data, err := os.ReadFile("testdata/records-1.json")
	require.NoError(t, err)
	var store memory
	require.NoError(t, json.Unmarshal(data, &store))
	synctest.Test(t, func(t *testing.T) { // its clock starts with the year 2000
		r := open(t, store)
		entries := r.List()
		at := func(year int, month time.Month, date, hour int) time.Time {
			return time.Date(year, month, date, hour, 0, 0, 0, time.UTC)
		}
		require.Equal(t, []Entry{
			{User: token.User{Name: "ann", Issued: at(1999, 12, 1, 0), Expires: at(2000, 3, 1, 0), Serial: 1, KeyID: 1}, Note: "laptop", Until: at(2000, 3, 1, 0)},
			{User: token.User{Name: "bob", Issued: at(1999, 12, 2, 0), Serial: 2, KeyID: 1}, Revoked: at(1999, 12, 31, 12)},
			{
				User:      token.User{Name: "bob", Issued: at(1999, 12, 31, 6), Expires: at(2000, 1, 7, 6), Serial: 3, KeyID: 1, Renewer: "oozie"},
				Delegated: true, Parent: 2, Until: at(2000, 1, 1, 6), Revoked: at(1999, 12, 31, 12),
			},
		}, entries)
		assert.NoError(t, r.Check(entries[0].User))
		assert.ErrorContains(t, r.Check(entries[2].User), "revoked at 1999-12-31")
		assert.ErrorContains(t, r.Check(token.User{Name: "eve"}), "revoked at 1999-12-24")
	})

	store.Keep(tokenKind, "4", []byte(`{"Version":2,"Value":[]}`))
	_, err = Open(conf.New(), store)
	assert.EqualError(t, err, "the stored token 4: its format is version 2, and this Bobbin reads version 1")
}
