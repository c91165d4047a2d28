package fsshell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
)

// These tests are of what goes beyond Hadoop's shell. Package integration/jobtracker compares the two.

type rig struct {
	*testing.T
	conf  *conf.Config
	stdin io.Reader
}

// newRig works in a new directory with the given files, each of which holds its own name.
func newRig(t *testing.T, files ...string) *rig {
	t.Chdir(t.TempDir())
	for _, name := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(name), 0o644))
	}
	return &rig{T: t, conf: conf.New()}
}

func (r *rig) run(status int, line string) string {
	r.Helper()
	var out strings.Builder
	shell := Shell{FS: hdfsclient.New(r.conf, hdfsclient.Options{}), Stdin: r.stdin, Stdout: &out, Stderr: &out}
	assert.Equal(r, status, shell.Run(r.Context(), strings.Fields(line)), "%s\n%s", line, &out)
	return out.String()
}

// files returns the contents of each regular file.
func (r *rig) files() map[string]string {
	files := map[string]string{}
	require.NoError(r, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func TestAFailedCopyLeavesTheOldFileAndNothingElse(t *testing.T) {
	r := newRig(t, "old")
	r.stdin = io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("broken")))
	assert.Contains(t, r.run(1, "-put -f - old"), "broken")
	r.run(1, "-getmerge missing* old")
	assert.Equal(t, map[string]string{"old": "old"}, r.files())
}

func TestNoFileIsMovedOntoItself(t *testing.T) {
	r := newRig(t, "d/a")
	require.NoError(t, os.Symlink("d", "link"))
	for _, line := range []string{"-moveFromLocal -f d/a d/a", "-moveFromLocal -f d/a link", "-cp -f d .", "-cp d link/inner"} {
		r.run(1, line)
	}
	assert.Equal(t, map[string]string{"d/a": "d/a"}, r.files())
}

func TestLinksDoNotExtendWhatIsRemovedOrChanged(t *testing.T) {
	r := newRig(t, "outside/keep", "d/a", "e/b")
	require.NoError(t, os.Symlink("../outside", "d/link"))
	require.NoError(t, os.Symlink("../outside", "e/link"))
	r.run(0, "-chmod -R 700 e")
	assert.Contains(t, r.run(0, "-ls outside/keep"), "-rw-r--r--")
	r.run(0, "-rm -r e")
	r.run(0, "-moveFromLocal d new")
	assert.Equal(t, map[string]string{"outside/keep": "outside/keep", "new/a": "d/a", "new/link/keep": "outside/keep"}, r.files())

	require.NoError(t, os.Symlink("..", "new/link/up"))
	assert.Contains(t, r.run(1, "-cp new copy"), "contains it")
}

func TestMergingIntoASourceOrAPipe(t *testing.T) {
	r := newRig(t, "d/a", "d/b")
	r.run(0, "-getmerge d d/a")
	assert.Equal(t, "d/ad/b", r.files()["d/a"])
	assert.Equal(t, "d/b", r.run(0, "-getmerge d/b /dev/stdout"))

	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	r.run(0, fmt.Sprintf("-getmerge d /dev/fd/%d true", writer.Fd()))
	require.NoError(t, writer.Close())
	merged, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, "d/ad/b\nd/b\n", string(merged))
}

func TestTheClientsTrashKeepsEveryVersion(t *testing.T) {
	r := newRig(t, "a", "b", "c/d")
	t.Setenv("HOME", hdfsclient.LocalPath("home").Path())
	r.conf.Set("fs.trash.interval", "0.5", "the test")
	for _, line := range []string{"-rm a", "-mv b a", "-rm a", "-mv c a", "-rm a/d"} {
		r.run(0, line)
	}
	assert.ElementsMatch(t, []string{"a", "b", "c/d"}, slices.Collect(maps.Values(r.files())))
	assert.Contains(t, r.run(1, "-rm -r home"), "contains the trash")
}

func TestParentsAreMadeAsInHadoop1(t *testing.T) {
	r := newRig(t, "a")
	r.run(0, "-mkdir x/y")
	r.run(0, "-put a p/q")
	assert.DirExists(t, "x/y")
	assert.Equal(t, "a", r.files()["p/q"])
}

func TestTextThatOnlyLooksEncoded(t *testing.T) {
	r := newRig(t, "SEQUEL", "plain.gz")
	assert.Equal(t, "SEQUEL", r.run(0, "-text SEQUEL"))
	assert.Contains(t, r.run(1, "-text plain.gz"), "plain.gz")
}

func TestPutExpandsAGlobAndPreserves(t *testing.T) {
	r := newRig(t, "a.txt", "b.txt", "c.log", "d/old")
	long := time.Date(2012, 3, 4, 5, 6, 0, 0, time.Local)
	require.NoError(t, errors.Join(os.Chmod("a.txt", 0o600), os.Chtimes("a.txt", long, long)))
	r.run(0, "-put -p *.txt d")
	assert.Regexp(t, `^Found 3 items\n-rw------- .* 2012-03-04 05:06 d/a.txt\n`, r.run(0, "-ls d"))
}

func TestTheWorkingDirectoryIsNoGlob(t *testing.T) {
	r := newRig(t, "run1/a", "run1/b.txt", "run[1]/a", "run[1]/b.txt")
	t.Chdir("run[1]")
	assert.Equal(t, "Deleted a\n", r.run(0, "-rm a"))
	r.run(1, "-rm a")
	r.run(0, "-moveFromLocal *.txt moved")
	t.Chdir("..")
	assert.Equal(t, map[string]string{"run1/a": "run1/a", "run1/b.txt": "run1/b.txt", "run[1]/moved": "run[1]/b.txt"}, r.files())
}

func TestWorkThatOverlapsKeepsItsOrder(t *testing.T) {
	var names []string
	for i := range 5 * fetching.lead {
		names = append(names, fmt.Sprintf("d/%03d/f", i))
	}
	r := newRig(t, names...)
	assert.Equal(t, strings.Join(names, ""), r.run(0, "-cat d/*/f"))
	listed := strings.Fields(r.run(0, "-ls -R -C d"))
	assert.Len(t, listed, 2*len(names))
	assert.IsIncreasing(t, listed)

	// All have one name, so the last must win, and without -f the first.
	r.run(0, "-mkdir last first")
	r.run(0, "-cp -f d/*/f last")
	r.run(1, "-cp d/*/f first")
	assert.Subset(t, r.files(), map[string]string{"last/f": names[len(names)-1], "first/f": names[0]})
	r.run(0, "-mkdir -p e/inner")
	r.run(0, "-rmdir e/inner e")
}
