package progress

import (
	"io"
	"os"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"golang.org/x/term"
)

// terminal is a screen that jobs share. Their bars are in one display, and lines go above it.
type terminal struct {
	file *os.File

	mu      sync.Mutex
	display *mpb.Progress // nil while no job has bars
	jobs    int
}

var terminals sync.Map // by *os.File, so that sessions share them too

// Share returns the writer through which all must go that is shown on out while jobs run.
func Share(out io.Writer) io.Writer {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return out
	}
	shared, _ := terminals.LoadOrStore(file, &terminal{file: file})
	return shared.(*terminal)
}

func (t *terminal) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.display != nil {
		return t.display.Write(text)
	}
	return t.file.Write(text)
}

// join returns the display for a job's bars. The job removes them before it leaves.
func (t *terminal) join() *mpb.Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.jobs++; t.display == nil {
		t.display = mpb.New(mpb.WithOutput(t.file), mpb.WithWidth(barWidth))
	}
	return t.display
}

func (t *terminal) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.jobs--; t.jobs == 0 {
		t.display.Wait()
		t.display = nil
	}
}
