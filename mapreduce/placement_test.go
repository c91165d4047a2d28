package mapreduce_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/counters"
	mr "github.com/bobbin/bobbin/mapreduce"
)

// twoNodes gives each node one worker, and each line of five bytes a map.
var twoNodes = map[string]string{
	"bobbin.cluster.nodes":                          "2",
	"yarn.nodemanager.resource.cpu-vcores":          "1",
	"mapreduce.input.fileinputformat.split.maxsize": "5",
}

// stuckJob writes down which attempt read each line. The first attempt to read
// "hang" waits until it is killed, and then carries on as if it had not been.
var stuckJob = mr.MapOnly("stuck", mr.Lines, func(line []byte, out *mr.Out[string, string]) error {
	t := out.Task()
	attempt := t.ID()[strings.LastIndex(t.ID(), "_")+1:]
	out.Emit(string(line), attempt)
	t.Counter("read by", string(line)+" "+attempt).Add(1)
	if string(line) == "hang" && attempt == "0" {
		<-t.Context().Done()
	}
	return nil
})

func TestBackupOfAStuckAttemptAloneCommitsAndCounts(t *testing.T) {
	l := newLab(t)
	l.write("in/a", "fine\n")
	l.write("in/b", "hang\n")
	result, err := l.connect(mr.Options{Conf: twoNodes}).Run(t.Context(), stuckJob, mr.Args{Inputs: []string{"in"}, Output: "out"})
	require.NoError(t, err)

	assert.Equal(t, []string{"_SUCCESS", "part-m-00000", "part-m-00001"}, l.list("out"))
	assert.Equal(t, "hang\t1\n", l.read("out/part-m-00001"))
	assert.Zero(t, result.Counter("read by", "hang 0"))
	assert.EqualValues(t, 1, result.Counter("read by", "hang 1"))
	assert.EqualValues(t, 2, counters.Values(result.Counters).Get(counters.MapInputRecords))
	assert.Zero(t, counters.Values(result.Counters).Get(counters.FailedMaps))
	assert.Positive(t, counters.Values(result.Counters).Get(counters.KilledMaps))
	assert.Empty(t, counters.Values(result.Counters).Locality(), "local files have no location")
}

func TestDryRunPrintsThePlanAndTouchesNothing(t *testing.T) {
	l := newLab(t)
	l.write("out/old", "kept")
	args := l.args("hang\nhang\nhang\n")
	session := l.connect(mr.Options{Conf: twoNodes, DryRun: true, Overwrite: true})

	printed, err := os.Create("printed")
	require.NoError(t, err)
	stdout := os.Stdout
	os.Stdout = printed
	_, err = session.Run(t.Context(), stuckJob, args)
	os.Stdout = stdout
	require.NoError(t, printed.Close())

	require.ErrorIs(t, err, mr.ErrDryRun)
	assert.Regexp(t, `(?m)^2 +5 B +localhost:\d+ +- +- +file:.*/in:10\+5$`, l.read("printed"))
	assert.Contains(t, l.read("printed"), "stuck would run 3 maps over 15 B, and 0 reducers, on an embedded cluster.\n")
	assert.Equal(t, []string{"old"}, l.list("out"))
	assert.Equal(t, []string{"in", "out", "printed"}, l.list("."))
	assert.NotContains(t, l.list(l.tmp+"/"+l.list(l.tmp)[0]), "staging")
}
