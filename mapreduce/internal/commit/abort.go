package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// Abandon removes what a job that has ended without success left behind,
// however its masters died. It returns task.ErrPublished if they had got that far.
func (o Output) Abandon(ctx context.Context, files FileSystem) error {
	if o.dir.IsZero() {
		return nil
	}
	// A master that is being killed may yet claim the output. Either the abort below sees that, or the master sees this.
	_ = files.Mkdirs(ctx, o.tombstone, 0o700) // a full staging directory must not keep the output from being removed
	return o.Committer(files, math.MaxInt32).AbortJob(ctx)
}

func (c *committer) AbortJob(ctx context.Context) error {
	_, err := c.drop(ctx)
	published := errors.Is(err, task.ErrPublished)
	if err != nil && !published {
		return err
	}
	return errors.Join(err, c.sweep(ctx, published))
}

// drop fences the job's latest master and takes back what it had published. It
// reports whether the job has a claim on its output.
func (c *committer) drop(ctx context.Context) (claimed bool, err error) {
	taken, err := c.take(ctx, map[phase]phase{running: dropped, committing: undoing, undoing: undoing})
	if err != nil || taken.phase != undoing {
		return taken.phase != "", err
	}
	own := c.path(taken)
	unpublished, err := c.exists(ctx, own.Join(c.lastName()))
	if err != nil {
		return true, err
	}
	if !unpublished {
		// The marker is also missing if the whole directory has just been taken.
		if _, err := c.fs.Stat(ctx, own); err != nil {
			return true, c.fencedIfMissing(err)
		}
		return true, errors.Join(task.ErrPublished, c.fs.Mkdirs(ctx, c.receipt, 0o700))
	}
	if err := c.undo(ctx, own); err != nil {
		return true, err
	}
	return true, c.fs.Rename(ctx, own, c.own(dropped))
}

// take renames the latest master's own directory to be this one's, in the phase
// that next gives for its present one. It returns the new state, which is zero
// if the job has no claim.
func (c *committer) take(ctx context.Context, next map[phase]phase) (state, error) {
	for {
		latest, err := c.latest(ctx)
		if err != nil {
			return state{}, err
		}
		// The receipt is read second, since it is written before the work directory goes.
		if published, err := c.exists(ctx, c.receipt); err != nil {
			return state{}, err
		} else if published {
			return state{}, task.ErrPublished
		}
		if latest.master > c.master {
			return state{}, fmt.Errorf("output %s: %w", c.dir, ErrFenced)
		}
		taken := state{next[latest.phase], c.master}
		if taken.phase == "" || taken == latest {
			return latest, nil
		}
		// If the directory is gone, its master has just moved on to another phase.
		if err := c.fs.Rename(ctx, c.path(latest), c.path(taken)); !errors.Is(err, fs.ErrNotExist) {
			return taken, err
		}
	}
}

// latest returns the state of the job's latest master, or zero if there is none.
func (c *committer) latest(ctx context.Context) (state, error) {
	entries, err := c.fs.List(ctx, c.work())
	var latest state
	for _, entry := range entries {
		s, ok := parseState(entry.Path.Base())
		if ok && (s.master > latest.master || s.master == latest.master && s.phase != dropped) {
			latest = s
		}
	}
	return latest, ignore(err, fs.ErrNotExist)
}

// undo takes back the part of an output that a commit had moved into place.
func (c *committer) undo(ctx context.Context, own hdfsclient.Path) error {
	if c.overwrite {
		if err := ignore(c.fs.Rename(ctx, own.Join(oldName), c.dir), fs.ErrNotExist); err != nil {
			return fmt.Errorf("putting back the earlier output, which is safe in %s: %w", own.Join(oldName), err)
		}
		return nil
	}
	entries, err := c.fs.List(ctx, c.dir)
	if err != nil {
		return err
	}
	var moves []move
	for _, entry := range entries {
		if name := entry.Path.Base(); name != temporaryName {
			moves = append(moves, move{entry, own.Join("undone-" + name)})
		}
	}
	// Moving rather than removing keeps a fenced master from touching the output.
	return c.renameAll(ctx, moves)
}

func (c *committer) renameAll(ctx context.Context, moves []move) error {
	_, err := gather(moves, func(m move) ([]move, error) { return nil, c.fs.Rename(ctx, m.from.Path, m.to) })
	return err
}

// sweep removes the job's temporary files, and an unpublished output that holds nothing else.
func (c *committer) sweep(ctx context.Context, published bool) error {
	if err := c.fs.RemoveAll(ctx, c.side()); err != nil || c.overwrite {
		return err
	}
	jobs, err := c.fs.List(ctx, c.work().Dir())
	switch {
	case err != nil:
		return ignore(err, fs.ErrNotExist)
	case len(jobs) == 0 && !published:
		return nil
	case len(jobs) > 1 || len(jobs) == 1 && jobs[0].Path != c.work():
		return c.fs.RemoveAll(ctx, c.work())
	}
	entries, err := c.fs.List(ctx, c.dir)
	if err != nil {
		return err
	}
	if published || len(entries) > 1 {
		return c.fs.RemoveAll(ctx, c.work().Dir())
	}
	// One rename gives up the claim, so no crash can leave an output that is nobody's.
	if err := c.fs.Rename(ctx, c.dir, c.side()); err != nil {
		return err
	}
	return c.fs.RemoveAll(ctx, c.side())
}
