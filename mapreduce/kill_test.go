package mapreduce_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mr "github.com/bobbin/bobbin/mapreduce"
)

// start runs obeyJob in the background, and returns a function that waits for it.
func (l lab) start(ctx context.Context, session *mr.Session, args mr.Args) (wait func() error) {
	done := make(chan error, 1)
	go func() {
		_, err := session.Run(ctx, obeyJob, args)
		done <- err
	}()
	return func() error { return <-done }
}

func TestCancellationLeavesOnlyHistory(t *testing.T) {
	l := newLab(t)
	input, awaitWorker := l.hangingInput()
	ctx, cancel := context.WithCancel(t.Context())
	wait := l.start(ctx, l.connect(mr.Options{}), l.args(input))
	worker := awaitWorker()
	assert.DirExists(t, "out/_temporary")

	cancel()
	assert.ErrorIs(t, wait(), context.Canceled)
	assert.Equal(t, []string{"in"}, l.list("."))
	jobDirs, err := filepath.Glob(l.tmp + "/*/staging/*/.bobbin/jobs")
	require.NoError(t, err)
	history := l.list(jobDirs[0])
	require.Len(t, history, 1)
	assert.Equal(t, []string{"abandoned", "job.key", "job.xml", "journal-1-1.jsonl", "master-1.aborting"}, l.list(filepath.Join(jobDirs[0], history[0])))
	l.eventually(func() bool { return isGone(worker) })
}

// killMaster kills the master that descends from this process.
func (l lab) killMaster() {
	table, err := exec.Command("ps", "-axww", "-o", "pid=,ppid=,args=").Output()
	require.NoError(l, err)
	parents, masters := map[string]string{}, []string{}
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		parents[fields[0]] = fields[1]
		if strings.Join(fields[2:], " ") == "./bobbin-job master" {
			masters = append(masters, fields[0])
		}
	}
	for _, master := range masters {
		if parents[parents[master]] == strconv.Itoa(os.Getpid()) { // by way of its supervisor
			pid, err := strconv.Atoi(master)
			require.NoError(l, err)
			require.NoError(l, syscall.Kill(pid, syscall.SIGKILL))
			return
		}
	}
	require.Fail(l, "no master is running")
}

func TestSecondMasterFinishesTheJob(t *testing.T) {
	l := newLab(t)
	input, awaitWorker := l.hangingInput()
	wait := l.start(t.Context(), l.connect(mr.Options{}), l.args(input))
	awaitWorker()
	l.killMaster()
	require.NoError(t, wait())
	assert.Equal(t, []string{"_SUCCESS", "part-r-00000"}, l.list("out"))
	assert.Equal(t, "number\t0\n", l.read("out/part-r-00000"))
}

func TestClientCleansUpAfterTheLastMaster(t *testing.T) {
	l := newLab(t)
	input, awaitWorker := l.hangingInput()
	wait := l.start(t.Context(), l.connect(mr.Options{Conf: map[string]string{"mapreduce.am.max-attempts": "1"}}), l.args(input))
	awaitWorker()
	l.killMaster()
	var failed *mr.JobError
	require.ErrorAs(t, wait(), &failed)
	assert.Equal(t, []string{"in"}, l.list("."))
}
