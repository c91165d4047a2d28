package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
)

// Journal locates a job's journal.
type Journal struct {
	FS  *hdfsclient.Client
	Dir hdfsclient.Path // the job's directory
}

const segmentName = "journal-%d-%d.jsonl"

type segment struct{ master, number int32 }

func (s segment) String() string { return fmt.Sprintf(segmentName, s.master, s.number) }

type stage string

const (
	running    stage = "running"
	committing stage = "committing"
	aborting   stage = "aborting"
)

func stageFor(state State) stage {
	if state == Succeeded {
		return committing
	}
	return aborting
}

type baton struct {
	master int32 // 0 if there is none
	stage  stage
}

func (b baton) String() string { return fmt.Sprintf("master-%d.%s", b.master, b.stage) }

// list returns the segments, oldest first, and the baton.
func (j Journal) list(ctx context.Context) (segments []segment, held baton, err error) {
	entries, err := j.FS.List(ctx, j.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, held, err
	}
	for _, entry := range entries {
		name := entry.Path.Base()
		var s segment
		if _, err := fmt.Sscanf(name, segmentName, &s.master, &s.number); err == nil && s.String() == name {
			segments = append(segments, s)
		} else if rest, ok := strings.CutPrefix(name, "master-"); ok {
			number, suffix, _ := strings.Cut(rest, ".")
			if master, err := strconv.ParseInt(number, 10, 32); err == nil && int32(master) > held.master {
				held = baton{int32(master), stage(suffix)}
			}
		}
	}
	slices.SortFunc(segments, func(a, b segment) int {
		return cmp.Or(cmp.Compare(a.master, b.master), cmp.Compare(a.number, b.number))
	})
	return segments, held, nil
}
