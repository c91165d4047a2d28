package renewal

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/ids"
)

// sampleCluster has the notes in testdata/notes-1.json, by kind and name. That file must never change.
type sampleCluster struct {
	*rig
	stored map[string]map[string]json.RawMessage
}

func (c sampleCluster) Kept(kind string) map[string][]byte {
	notes := map[string][]byte{}
	for name, note := range c.stored[kind] {
		notes[name] = note
	}
	return notes
}

func TestTheSampleTokenIsRenewedAndThenKept(t *testing.T) {
	text, err := os.ReadFile("testdata/notes-1.json")
	require.NoError(t, err)
	r := newRig(t)
	cluster := sampleCluster{rig: r}
	require.NoError(t, json.Unmarshal(text, &cluster.stored))
	r.Ledger, err = Open(cluster, linger)
	require.NoError(t, err)

	r.live[second] = true
	errand := r.after(0)
	assert.Equal(t, []ids.Application{first, second}, errand.Holders)
	assert.Equal(t, lease.MaxDate, errand.MaxDate)
	r.renew(errand)
	r.end(first, true)
	r.end(second, true)
	r.isForgotten()
}
