package jobweb

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
)

// A job that has not started has no journal to say whose it is, but has its settings.
func TestNoLinkLeadsToAnotherUsersJob(t *testing.T) {
	id := ids.Job{ClusterTime: 1, Seq: 1}
	for _, linked := range []string{"", ".bobbin", ".bobbin/jobs", ".bobbin/jobs/" + id.String(), ".bobbin/jobs/" + id.String() + "/job.xml"} {
		root, cfg := filepath.Join(t.TempDir(), "staging"), conf.New()
		require.NoError(t, os.Symlink(t.TempDir(), root)) // the operator's own link is no fault
		keys.StagingDir.Set(cfg, root)
		check := func(user string) error {
			job, err := staging{conf: cfg}.job(id, user)
			require.NoError(t, err)
			defer job.FS.Close()
			_, statErr := job.FS.Stat(t.Context(), job.Dir.Join("job.xml"))
			_, readErr := job.FS.ReadFile(t.Context(), job.Dir.Join("job.xml"))
			entries, _ := job.FS.List(t.Context(), job.Dir)
			assert.Equal(t, []bool{readErr == nil, readErr == nil}, []bool{statErr == nil, len(entries) == 1}, linked)
			return readErr
		}
		link := filepath.Join(root, "bob", linked)
		require.NoError(t, os.MkdirAll(filepath.Join(root, "ann/.bobbin/jobs", id.String()), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, "ann/.bobbin/jobs", id.String(), "job.xml"), nil, 0o600))
		require.NoError(t, os.MkdirAll(filepath.Dir(link), 0o700))
		require.NoError(t, os.Symlink(filepath.Join(root, "ann", linked), link))

		assert.NoError(t, check("ann"))
		assert.ErrorContains(t, check("bob"), "is a link")
	}
}
