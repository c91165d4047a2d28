package renewal

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/token"
)

const (
	day    = 24 * time.Hour
	linger = 10 * time.Minute
)

var (
	issued        = time.UnixMilli(1_700_000_000_000)
	first, second = ids.Application{ClusterTime: 1, Seq: 1}, ids.Application{ClusterTime: 1, Seq: 2}
	lease         = Lease{
		Token:   token.Token{Identifier: []byte("id"), Password: []byte("pw"), Kind: token.KindHDFS, Service: "ha-hdfs:pair"},
		Expires: issued.Add(day), MaxDate: issued.Add(7 * day),
	}
)

// rig is a ledger, its cluster and its clock.
type rig struct {
	*testing.T
	*Ledger
	now           time.Time
	live, cleared map[ids.Application]bool
	uncleared     time.Time
	notes         map[string][]byte
}

func (r *rig) IsLive(app ids.Application) bool    { return r.live[app] }
func (r *rig) IsCleared(app ids.Application) bool { return r.cleared[app] }
func (r *rig) Kept(string) map[string][]byte      { return maps.Clone(r.notes) }

func (r *rig) LastUncleared(ids.Application) time.Time { return r.uncleared }

func (r *rig) Keep(_, name string, value []byte) {
	if r.notes[name] = value; value == nil {
		delete(r.notes, name)
	}
}

// newRig has the first application hold the token.
func newRig(t *testing.T) *rig {
	r := &rig{T: t, now: issued, live: map[ids.Application]bool{}, cleared: map[ids.Application]bool{}, notes: map[string][]byte{}}
	r.restart()
	r.submit(first, false)
	return r
}

func (r *rig) restart() {
	var err error
	r.Ledger, err = Open(r, linger)
	require.NoError(r, err)
}

func (r *rig) submit(app ids.Application, keep bool) {
	r.live[app] = true
	r.Hold(app, []Lease{lease}, keep, r.now)
}

func (r *rig) end(app ids.Application, cleared bool) { r.live[app], r.cleared[app] = false, cleared }

// after passes time, and returns the one errand that is due then and no sooner.
func (r *rig) after(d time.Duration) Errand {
	r.Helper()
	if d > 0 {
		require.Empty(r, r.Due(r.now))
		require.Empty(r, r.Due(r.now.Add(d-time.Millisecond)))
	}
	r.now = r.now.Add(d)
	errands := r.Due(r.now)
	require.Len(r, errands, 1)
	require.Equal(r, lease.Token, errands[0].Token)
	require.Empty(r, r.Due(r.now), "one errand at a time")
	return errands[0]
}

// renew answers as a NameNode does.
func (r *rig) renew(errand Errand) {
	r.Helper()
	require.False(r, errand.Cancel)
	errand.Expires = r.now.Add(min(day, lease.MaxDate.Sub(r.now)))
	r.Done(errand, Succeeded, r.now)
}

func (r *rig) isForgotten() {
	r.Helper()
	assert.Empty(r, r.Due(r.now.Add(100*day)))
	assert.Empty(r, r.notes)
}

func TestATokenIsRenewedHalfWayUntilItsMaximumLifetime(t *testing.T) {
	r := newRig(t)
	for range 12 {
		r.renew(r.after(day / 2))
	}
	r.Done(r.after(day), Invalid, r.now)
	assert.Equal(t, lease.MaxDate, r.now)
	r.isForgotten()
}

func TestAFailedRenewalIsTriedAgainEvenPastTheExpiry(t *testing.T) {
	r := newRig(t)
	errand := r.after(day / 2)
	for _, seconds := range []int{1, 2, 4, 8, 16, 32, 60, 60} {
		r.Done(errand, Failed, r.now)
		errand = r.after(time.Duration(seconds) * time.Second)
	}
	r.now = r.now.Add(day)
	r.Done(errand, Failed, r.now)
	r.renew(r.after(time.Minute))
	r.Done(r.after(day/2), Failed, r.now)
	errand = r.after(time.Second)
	r.Done(errand, Failed, lease.MaxDate.Add(time.Second))
	r.isForgotten()
}

func TestATokenIsCancelledOnceTheLogsAreMoved(t *testing.T) {
	r := newRig(t)
	r.end(first, false)
	assert.Empty(t, r.Due(r.now))
	r.end(first, true)
	errand := r.after(0)
	assert.True(t, errand.Cancel)
	r.Done(errand, Failed, r.now)
	r.restart()
	errand = r.after(0)
	assert.True(t, errand.Cancel)
	r.Done(errand, Succeeded, r.now)
	r.isForgotten()
}

func TestALostNodeIsNotWaitedForForEver(t *testing.T) {
	r := newRig(t)
	r.end(first, false)
	errand := r.after(linger)
	assert.True(t, errand.Cancel)
	r.Done(errand, Failed, lease.Expires.Add(time.Second))
	r.isForgotten()
}

func TestANodeIsWaitedForWhileItSaysThatItIsMovingLogs(t *testing.T) {
	for _, finishes := range []bool{true, false} {
		r := newRig(t)
		r.end(first, false)
		for ; r.now.Before(lease.Expires.Add(time.Hour)); r.now = r.now.Add(time.Minute) {
			r.uncleared = r.now
			for _, errand := range r.Due(r.now) {
				r.renew(errand)
			}
		}
		if r.end(first, finishes); finishes {
			assert.True(t, r.after(0).Cancel)
		} else {
			assert.True(t, r.after(r.uncleared.Add(linger).Sub(r.now)).Cancel, "the wait runs from its last heartbeat")
		}
	}
}

func TestASharedTokenLastsAsLongAsItsLastHolder(t *testing.T) {
	r := newRig(t)
	r.submit(second, false)
	r.submit(second, false)
	r.end(first, true)
	errand := r.after(day / 2)
	assert.Equal(t, []ids.Application{second}, errand.Holders)
	r.end(second, true)
	assert.Empty(t, r.Due(r.now), "the renewal is still running")
	r.renew(errand)
	assert.True(t, r.after(0).Cancel)
}

func TestOneHolderCanKeepATokenFromBeingCancelled(t *testing.T) {
	r := newRig(t)
	r.submit(second, true)
	r.end(second, true)
	assert.Empty(t, r.Due(r.now))
	r.restart()
	r.renew(r.after(0))
	r.end(first, true)
	r.isForgotten()
}

func TestASubmissionThatACrashLostCanBeRepeated(t *testing.T) {
	r := newRig(t)
	r.end(first, false)
	r.restart()
	r.renew(r.after(0))
	r.submit(first, false)
	r.renew(r.after(day / 2))
	r.end(first, false)
	assert.True(t, r.after(linger).Cancel)
}

func TestSurrenderCancelsWhatIsStillHeld(t *testing.T) {
	r := newRig(t)
	kept := lease
	kept.Token.Service = "other:8020"
	r.Hold(first, []Lease{kept}, true, r.now)
	assert.Equal(t, []Errand{{Lease: lease, Cancel: true, Holders: []ids.Application{}}}, r.Surrender())
}

func TestTheStoredFormat(t *testing.T) {
	r := newRig(t)
	const sample = `{"Version":1,"Token":{"Identifier":"aWQ=","Password":"cHc=","Kind":"HDFS_DELEGATION_TOKEN","Service":"ha-hdfs:pair"},` +
		`"MaxDate":1700604800000,"Holders":["application_1_0001"],"Keep":false}`
	assert.JSONEq(t, sample, string(r.notes[nameOf(lease.Token)]))
	r.notes["later"] = []byte(`{"Version":2,"Token":"text"}`)
	_, err := Open(r, linger)
	assert.ErrorContains(t, err, "its format is version 2")
}
