package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/conf"
)

func TestSweepTakesOnlyWhatKilledProgramsLeft(t *testing.T) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	live, err := newScratch()
	require.NoError(t, err)
	killed, err := newScratch()
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Join(killed.path(), "node1", "local"), 0o700))
	require.NoError(t, killed.dir.Close()) // as the kernel does
	lookalike := filepath.Join(tmp, scratchPrefix+"notes")
	require.NoError(t, os.Mkdir(lookalike, 0o700))

	sweepScratch(tmp, conf.New())
	assert.NoDirExists(t, killed.path())
	assert.DirExists(t, lookalike)
	assert.DirExists(t, live.path())
	require.NoError(t, live.remove())
	assert.NoDirExists(t, live.path())
}
