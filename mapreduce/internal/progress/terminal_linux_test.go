package progress

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// openTerminal returns a real terminal, and a function that gives the lines on its screen.
func openTerminal(t *testing.T) (*os.File, func() []string) {
	control, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	require.NoError(t, unix.IoctlSetPointerInt(int(control.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(control.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	require.NoError(t, unix.IoctlSetWinsize(int(control.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 50, Col: 120}))
	file, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_WRONLY|unix.O_NOCTTY, 0)
	require.NoError(t, err)

	var mu sync.Mutex
	var written []byte
	go func() {
		defer control.Close()
		for buffer := make([]byte, 4096); ; {
			n, err := control.Read(buffer)
			if err != nil {
				return
			}
			mu.Lock()
			written = append(written, buffer[:n]...)
			mu.Unlock()
		}
	}()
	t.Cleanup(func() { _ = file.Close() })
	return file, func() (screen []string) {
		mu.Lock()
		defer mu.Unlock()
		// The display's one escape sequence goes up so many lines, and erases from there on.
		for i, part := range strings.Split(strings.ReplaceAll(string(written), "\x1b[J", ""), "\x1b[") {
			if count, rest, ok := strings.Cut(part, "A"); ok && i > 0 {
				up, _ := strconv.Atoi(count)
				screen, part = screen[:max(len(screen)-up, 0)], rest
			}
			screen = slices.AppendSeq(screen, strings.Lines(part))
		}
		return screen
	}
}

func TestJobsSideBySideShareTheScreen(t *testing.T) {
	file, screen := openTerminal(t)
	shows := func(want ...string) {
		t.Helper()
		assert.EventuallyWithT(t, func(t *assert.CollectT) {
			lines := screen()
			require.Len(t, lines, len(want), "%q", lines)
			for i := range want {
				assert.Regexp(t, want[i], lines[i])
			}
		}, time.Minute, 10*time.Millisecond)
	}
	start := func(name string) Renderer {
		job := RendererFor(Share(file))
		job.Submitted(Job{Name: name})
		job.(*bars).started = time.Now().Add(-barDelay)
		job.Advanced(task.Phase{Total: 2, Done: 1, Score: 0.5}, task.Phase{})
		return job
	}
	done := &journal.Summary{State: journal.Succeeded, Counters: counters.Values{}}

	a, b := start("a"), start("b")
	a.Waiting("no room")
	shows("^a: running", "^b: running", "^a: waiting", `^a: map .*50%`, `^b: map .*50%`)
	a.Ended(done)
	shows("^a: running", "^b: running", "^a: waiting", "^a: succeeded", "^Counters", `^b: map .*50%`)
	Warn(Share(file), "the last word")
	b.Ended(nil)
	shows("^a: running", "^b: running", "^a: waiting", "^a: succeeded", "^Counters", "^warning: the last word")
}
