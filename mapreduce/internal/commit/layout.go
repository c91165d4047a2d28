package commit

import (
	"context"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
)

// Overwrite lets a job replace an output that exists.
var Overwrite = conf.Bool("bobbin.output.overwrite", false,
	"Whether a job replaces an existing output, once the new one is complete.")

var markSuccess = conf.Bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true,
	"Whether a job's output gets an empty file named _SUCCESS, after all the others.")

// FileSystem is the part of hdfsclient.Client that a commit needs.
type FileSystem interface {
	Stat(ctx context.Context, path hdfsclient.Path) (hdfsclient.FileInfo, error)
	List(ctx context.Context, path hdfsclient.Path) ([]hdfsclient.FileInfo, error)
	Mkdirs(ctx context.Context, path hdfsclient.Path, mode fs.FileMode) error
	WriteFile(ctx context.Context, path hdfsclient.Path, data []byte, options hdfsclient.CreateOptions) error
	Rename(ctx context.Context, from, to hdfsclient.Path) error
	RemoveAll(ctx context.Context, path hdfsclient.Path) error
}

const (
	temporaryName = "_temporary"
	attemptsName  = "attempts"
	successName   = "_SUCCESS"
	newName       = "new"
	oldName       = "old"
)

// phase is the first half of the name of a directory in a job's work directory.
type phase string

const (
	running    phase = "running"
	committing phase = "committing"
	undoing    phase = "undoing"
	dropped    phase = "dropped"
)

// state is the name of a directory in a job's work directory.
type state struct {
	phase  phase
	master int32
}

func (s state) String() string { return fmt.Sprintf("%s-%d", s.phase, s.master) }

func parseState(name string) (state, bool) {
	word, number, _ := strings.Cut(name, "-")
	master, err := strconv.ParseInt(number, 10, 32)
	return state{phase(word), int32(master)}, err == nil
}

// Output is where one job's output goes. Its zero value is that of a job that has none.
type Output struct {
	dir         hdfsclient.Path
	owner       string
	receipt     hdfsclient.Path // exists once the output is published; outlives the work directory
	tombstone   hdfsclient.Path // exists once a client has given the job up
	overwrite   bool
	markSuccess bool
}

// OutputOf returns the output of the job that is staged in jobDir.
func OutputOf(cfg *conf.Config, jobDir hdfsclient.Path) (Output, error) {
	if keys.OutputDir.Get(cfg) == "" {
		return Output{}, nil
	}
	dir, err := hdfsclient.ParsePath(keys.OutputDir.Get(cfg))
	if err != nil {
		return Output{}, cfg.Invalid(keys.OutputDir.Name, err)
	}
	return Output{
		dir: dir,
		// Two clusters can give out one job id, but not one directory.
		owner:       fmt.Sprintf("%s-%08x", jobDir.Base(), crc32.ChecksumIEEE([]byte(jobDir.String()))),
		receipt:     jobDir.Join("committed"),
		tombstone:   jobDir.Join("abandoned"),
		overwrite:   Overwrite.Get(cfg),
		markSuccess: markSuccess.Get(cfg),
	}, nil
}

// AttemptDir returns where an attempt writes, or the zero Path if the job has no output.
func (o Output) AttemptDir(attempt ids.TaskAttempt) hdfsclient.Path {
	if o.dir.IsZero() {
		return hdfsclient.Path{}
	}
	return o.work().Join(attemptsName, attempt.String())
}

// Anchor returns the directory that workers must not make, or the zero Path if the job has no
// output. One that outlives its job would else leave files in the output, or bring back one that failed.
func (o Output) Anchor() hdfsclient.Path {
	if o.dir.IsZero() {
		return hdfsclient.Path{}
	}
	return o.work()
}

func (o Output) side() hdfsclient.Path { return o.dir.Dir().Join("_" + o.owner) }

// work is the directory that holds everything unpublished.
func (o Output) work() hdfsclient.Path {
	if o.overwrite {
		return o.workUnder(o.side())
	}
	return o.workUnder(o.dir)
}

func (o Output) workUnder(base hdfsclient.Path) hdfsclient.Path {
	return base.Join(temporaryName, o.owner)
}

func (o Output) path(s state) hdfsclient.Path { return o.work().Join(s.String()) }

// lastName names the entry of the own directory whose leaving publishes the output.
func (o Output) lastName() string {
	if o.overwrite {
		return newName
	}
	return successName
}
