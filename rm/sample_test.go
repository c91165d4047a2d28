package rm_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/client"
)

// useSampleSecret stops the ResourceManager. The next looks for its state under the directory that is returned.
func (r *restartable) useSampleSecret() string {
	require.NoError(r.t, r.manager.Close())
	text, err := os.ReadFile("../internal/token/testdata/secret-1")
	require.NoError(r.t, err)
	dir := r.t.TempDir()
	keys.SecretFile.Set(r.conf, filepath.Join(dir, "secret"))
	require.NoError(r.t, os.WriteFile(keys.SecretFile.Get(r.conf), text, 0o600))
	r.secret, err = token.LoadSecret(r.conf)
	require.NoError(r.t, err)
	r.conf.Unset(keys.RMStoreDir.Name)
	keys.TmpDir.Set(r.conf, dir)
	return dir
}

func unpack(t *testing.T, from, to string) {
	packed, err := os.Open(from)
	require.NoError(t, err)
	defer packed.Close()
	unpacker, err := gzip.NewReader(packed)
	require.NoError(t, err)
	data, err := io.ReadAll(unpacker)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Dir(to), 0o700))
	require.NoError(t, os.WriteFile(to, data, 0o600))
}

// The sample must never change. Its ResourceManager had issued a token, killed one application, and had no node for another.
func TestTheSampleFileIsFoundAndItsWorkGoesOn(t *testing.T) {
	r := startRestartable(t)
	unpack(t, "durable/testdata/state-v1.db.gz", filepath.Join(r.useSampleSecret(), "rm-2ad0f0c5", "state.db"))
	r.start()

	tokens, err := r.admin(r.secret).ListTokens(r.ctx)
	require.NoError(t, err)
	require.Len(t, tokens, 1)
	assert.Equal(t, []any{"ann", "laptop", "valid"}, []any{tokens[0].User, tokens[0].Note, tokens[0].State})

	const clusterTime = 1798942120304
	ann := r.as("ann")
	killed, err := ann.Report(r.ctx, client.ApplicationID{ClusterTime: clusterTime, Seq: 1})
	require.NoError(t, err)
	assert.Equal(t, []any{"unwanted", "ann", client.Killed}, []any{killed.Name, killed.User, killed.State})

	r.startNode("127.0.0.1")
	waiting := r.watchUntil(ann, client.ApplicationID{ClusterTime: clusterTime, Seq: 2}, ended)
	assert.Contains(t, waiting.Diagnostics, "hello from the stored master")
}
