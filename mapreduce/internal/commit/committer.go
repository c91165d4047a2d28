package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

// ErrFenced means that the job's work directory is no longer this master's.
var ErrFenced = errors.New("the job's temporary files were removed, or taken over by a later master")

// Exists returns the error for an output directory that is already there.
func Exists(dir hdfsclient.Path) error {
	return fmt.Errorf("output %s: %w; remove it, or pass --overwrite", dir, fs.ErrExist)
}

// committer commits one job's output as one master attempt.
type committer struct {
	Output
	fs        FileSystem
	master    int32
	committed sync.Map // ids.Task to the ids.TaskAttempt that was committed last
}

// Committer returns the committer of a master attempt.
func (o Output) Committer(files FileSystem, master int32) task.Committer {
	if o.dir.IsZero() {
		return nothing{}
	}
	return &committer{Output: o, fs: files, master: master}
}

func (c *committer) own(p phase) hdfsclient.Path { return c.path(state{p, c.master}) }

func (c *committer) SetupJob(ctx context.Context) error {
	err := c.claim(ctx)
	if abandoned, _ := c.exists(ctx, c.tombstone); abandoned {
		return errors.Join(err, fmt.Errorf("output %s: %w", c.dir, ErrFenced), c.AbortJob(ctx))
	}
	return err
}

// claim makes the own directory and, unless the job overwrites or has it already, the output.
func (c *committer) claim(ctx context.Context) error {
	if c.master > 1 {
		claimed, err := c.drop(ctx)
		if err != nil {
			return err
		}
		if claimed {
			return c.makeOwn(ctx, c.own(running))
		}
		if err := c.sweep(ctx, false); err != nil {
			return err
		}
	}
	if err := c.makeOwn(ctx, c.workUnder(c.side()).Join(state{running, c.master}.String())); err != nil {
		return c.unwritable(ctx, err)
	}
	if c.overwrite {
		return nil
	}
	err := c.fs.Rename(ctx, c.side(), c.dir)
	if errors.Is(err, fs.ErrExist) {
		return errors.Join(Exists(c.dir), c.fs.RemoveAll(ctx, c.side()))
	}
	return err
}

// unwritable explains why the output could not be made. Often the user has no home directory.
func (c *committer) unwritable(ctx context.Context, err error) error {
	parent := c.dir.Dir()
	if errors.Is(err, fs.ErrPermission) {
		if found, unknown := c.exists(ctx, parent); !found && unknown == nil {
			return fmt.Errorf("%s does not exist, and the job's user may not make it: choose another output, or have an administrator make it (%w)", parent, err)
		}
	}
	return fmt.Errorf("cannot write in %s: %w", parent, err)
}

func (c *committer) makeOwn(ctx context.Context, own hdfsclient.Path) error {
	deepest := own
	if c.overwrite {
		deepest = own.Join(newName)
	}
	// Directories that HDFS makes for a file get their parent's mode, so an output in /tmp would be anyone's to change.
	if err := c.fs.Mkdirs(ctx, deepest, 0); err != nil {
		return err
	}
	return c.fs.WriteFile(ctx, own.Join(successName), nil, hdfsclient.CreateOptions{})
}

// CommitTask replaces any earlier commit of the task.
func (c *committer) CommitTask(ctx context.Context, attempt ids.TaskAttempt) error {
	if earlier, ok := c.committed.Swap(attempt.Task, attempt); ok && earlier != attempt {
		if err := c.AbortTask(ctx, earlier.(ids.TaskAttempt)); err != nil {
			return err
		}
	}
	from, to := c.AttemptDir(attempt), c.own(running).Join(attempt.String())
	if err := c.fs.Rename(ctx, from, to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Either the destination is gone, or the attempt wrote nothing.
	if _, err := c.fs.Stat(ctx, c.own(running)); err != nil {
		return c.fencedIfMissing(err)
	}
	if err := c.fs.Mkdirs(ctx, from, 0); err != nil {
		return err
	}
	return c.fencedIfMissing(c.fs.Rename(ctx, from, to))
}

func (c *committer) AbortTask(ctx context.Context, attempt ids.TaskAttempt) error {
	// The local disk removes file by file, and a later master must not find half a task.
	undone := c.own(running).Join("undone-" + attempt.String())
	err := c.fs.Rename(ctx, c.own(running).Join(attempt.String()), undone)
	if err == nil {
		return c.fs.RemoveAll(ctx, undone)
	}
	return errors.Join(ignore(err, fs.ErrNotExist), c.fs.RemoveAll(ctx, c.AttemptDir(attempt)))
}

func (c *committer) CommitJob(ctx context.Context) error {
	if err := c.fs.Rename(ctx, c.own(running), c.own(committing)); err != nil {
		return c.fencedIfMissing(err)
	}
	return c.publish(ctx)
}

func (c *committer) ResumeCommit(ctx context.Context) error {
	taken, err := c.take(ctx, map[phase]phase{running: committing, committing: committing, undoing: undoing})
	if errors.Is(err, task.ErrPublished) {
		return c.sweep(ctx, true)
	}
	if err != nil {
		return err
	}
	if taken.phase == committing {
		return c.publish(ctx)
	}
	if err := c.AbortJob(ctx); !errors.Is(err, task.ErrPublished) {
		return errors.Join(fmt.Errorf("output %s: an earlier master gave up its commit", c.dir), err)
	}
	return nil
}

func (c *committer) fencedIfMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("output %s: %w", c.dir, ErrFenced)
	}
	return err
}

func (c *committer) exists(ctx context.Context, path hdfsclient.Path) (bool, error) {
	_, err := c.fs.Stat(ctx, path)
	return err == nil, ignore(err, fs.ErrNotExist)
}

func ignore(err error, harmless ...error) error {
	for _, target := range harmless {
		if errors.Is(err, target) {
			return nil
		}
	}
	return err
}

// nothing is the committer of a job that has no output.
type nothing struct{}

func (nothing) SetupJob(context.Context) error                    { return nil }
func (nothing) CommitTask(context.Context, ids.TaskAttempt) error { return nil }
func (nothing) AbortTask(context.Context, ids.TaskAttempt) error  { return nil }
func (nothing) CommitJob(context.Context) error                   { return nil }
func (nothing) ResumeCommit(context.Context) error                { return nil }
func (nothing) AbortJob(context.Context) error                    { return nil }

func (nothing) ResumeJob(context.Context, task.Kept) ([]ids.TaskAttempt, error) { return nil, nil }
