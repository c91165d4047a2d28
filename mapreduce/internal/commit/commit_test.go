package commit

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/mrappmaster/task"
)

// afterEveryCrash crashes the first master at each step, and its successor at each step of its own.
func afterEveryCrash(t *testing.T, successor func(w *world, files FileSystem, began bool), check func(w *world, began bool)) {
	inBothModes(t, func(t *testing.T, overwrite bool) {
		for first, second := 0, 0; ; {
			w := newWorld(t, overwrite)
			files, firstCrashed := w.crashing(first)
			began, _ := w.runJob(files, 1)
			w.requireSuccessMeansComplete()
			files, secondCrashed := w.crashing(second)
			successor(w, files, began)
			w.requireSuccessMeansComplete()
			check(w, began)
			require.False(t, t.Failed(), "after crashes at steps %d and %d", first, second)
			switch {
			case secondCrashed.Load():
				second++
			case firstCrashed.Load():
				first, second = first+1, 0
			default:
				require.Greater(t, first, 10)
				return
			}
		}
	})
}

func TestLaterMasterFinishesAfterAnyCrash(t *testing.T) {
	afterEveryCrash(t, func(w *world, files FileSystem, began bool) {
		if c := w.output.Committer(files, 2); began {
			_ = c.ResumeCommit(w.Context())
		} else if c.SetupJob(w.Context()) == nil {
			_ = w.runTasks(c, 2)
		}
	}, func(w *world, began bool) {
		if began {
			assert.NoError(w, w.output.Committer(w.files, 3).ResumeCommit(w.Context()))
			assert.Equal(w, complete(1), w.tree())
			return
		}
		_, err := w.runJob(w.files, 3)
		assert.NoError(w, err)
		assert.Equal(w, complete(3), w.tree())
	})
}

func TestAbortLeavesAllOrNothingAfterAnyCrash(t *testing.T) {
	afterEveryCrash(t, func(w *world, files FileSystem, _ bool) {
		_ = w.output.Committer(files, 2).AbortJob(w.Context())
	}, func(w *world, _ bool) {
		_, marked := w.tree()["out/_SUCCESS"]
		if err := w.output.Abandon(w.Context(), w.files); marked {
			assert.ErrorIs(w, err, task.ErrPublished)
			assert.Equal(w, complete(1), w.tree())
		} else {
			assert.NoError(w, err)
			assert.Equal(w, w.before, w.tree())
		}
	})
}

func TestFencedMasterPublishesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, overwrite bool) {
		w := newWorld(t, overwrite)
		old, next := w.output.Committer(w.files, 1), w.output.Committer(w.files, 2)
		require.NoError(t, old.SetupJob(t.Context()))
		require.NoError(t, next.SetupJob(t.Context()))
		require.NoError(t, w.runTasks(next, 2))

		assert.ErrorIs(t, w.runTasks(old, 1), ErrFenced)
		assert.ErrorIs(t, old.CommitJob(t.Context()), ErrFenced)
		assert.ErrorIs(t, old.AbortJob(t.Context()), ErrFenced)

		require.NoError(t, next.CommitJob(t.Context()))
		assert.Equal(t, complete(2), w.tree())
	})
}

func TestMasterThatLivesOnCannotSpoilAResumedCommit(t *testing.T) {
	inBothModes(t, func(t *testing.T, overwrite bool) {
		for at, resumed := 0, true; resumed; at++ {
			w := newWorld(t, overwrite)
			first := w.output.Committer(w.files, 1)
			require.NoError(t, first.SetupJob(t.Context()))
			require.NoError(t, w.runTasks(first, 1))
			resumed = false
			first = w.output.Committer(&hooked{FileSystem: w.files, hook: func(step int) error {
				if step == at {
					resumed = true
					assert.NoError(t, w.output.Committer(w.files, 2).ResumeCommit(t.Context()))
				}
				return nil
			}}, 1)
			if first.CommitJob(t.Context()) != nil {
				assert.ErrorIs(t, first.AbortJob(t.Context()), task.ErrPublished)
			}
			require.Equal(t, complete(1), w.tree(), "resumed at step %d", at)
		}
	})
}

func TestOnlyOneOfTwoJobsGetsAnOutput(t *testing.T) {
	w := newWorld(t, false)
	winner, rival := w.output.Committer(w.files, 1), w.newJob(false)
	require.NoError(t, winner.SetupJob(t.Context()))
	require.NoError(t, w.runTasks(winner, 1))
	lose := func() {
		for master := range int32(2) {
			assert.ErrorIs(t, rival.Committer(w.files, master+1).SetupJob(t.Context()), fs.ErrExist)
		}
		assert.NoError(t, rival.Abandon(t.Context(), w.files))
	}
	lose()
	require.NoError(t, winner.CommitJob(t.Context()))
	lose()
	assert.Equal(t, complete(1), w.tree())
}

func TestAbortSparesWhatOthersPutInTheOutput(t *testing.T) {
	w := newWorld(t, false)
	c := w.output.Committer(w.files, 1)
	require.NoError(t, c.SetupJob(t.Context()))
	require.NoError(t, w.runTasks(c, 1))
	w.write(w.output.dir.Join("theirs"), "kept")
	require.NoError(t, c.AbortJob(t.Context()))
	assert.Equal(t, tree{"neighbour": "kept", "out/theirs": "kept"}, w.tree())
}

func TestAbandonRemovesWhatAWorkerWroteAfterTheAbort(t *testing.T) {
	inBothModes(t, func(t *testing.T, overwrite bool) {
		w := newWorld(t, overwrite)
		c := w.output.Committer(w.files, 1)
		require.NoError(t, c.SetupJob(t.Context()))
		require.NoError(t, c.AbortJob(t.Context()))
		w.write(w.output.AttemptDir(reducer(0, 0)).Join("part-0"), "late")
		require.NoError(t, w.output.Abandon(t.Context(), w.files))
		assert.Equal(t, w.before, w.tree())
	})
}

// The ResourceManager reports a kill before the master's process has ended.
func TestAMasterThatOutlivesItsJobLeavesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, overwrite bool) {
		for at, abandoned := 0, true; abandoned; at++ {
			w := newWorld(t, overwrite)
			abandoned = false
			_ = w.output.Committer(&hooked{FileSystem: w.files, hook: func(step int) error {
				if step == at {
					abandoned = true
					assert.NoError(t, w.output.Abandon(t.Context(), w.files))
				}
				return nil
			}}, 1).SetupJob(t.Context())
			if abandoned {
				require.Equal(t, w.before, w.tree(), "abandoned at step %d", at)
			}
		}
	})
}

func TestTaskCommitCanBeReplacedOrUndone(t *testing.T) {
	w := newWorld(t, false)
	c := w.output.Committer(w.files, 1)
	require.NoError(t, c.SetupJob(t.Context()))
	w.write(w.output.AttemptDir(reducer(0, 9)).Join("stale"), "first try")
	require.NoError(t, c.CommitTask(t.Context(), reducer(0, 9)))
	w.write(w.output.AttemptDir(reducer(7, 0)).Join("unwanted"), "")
	require.NoError(t, c.CommitTask(t.Context(), reducer(7, 0)))
	require.NoError(t, c.AbortTask(t.Context(), reducer(7, 0)))
	require.NoError(t, w.runTasks(c, 1))
	require.NoError(t, c.CommitJob(t.Context()))
	assert.Equal(t, complete(1), w.tree())
}

func TestTwoAttemptsOfATaskAreNeverPublished(t *testing.T) {
	w := newWorld(t, false)
	c := w.output.Committer(w.files, 1)
	require.NoError(t, c.SetupJob(t.Context()))
	w.write(w.output.AttemptDir(reducer(0, 9)).Join("stale"), "")
	require.NoError(t, c.CommitTask(t.Context(), reducer(0, 9)))
	// A committer that knows nothing of the first stands for a removal that failed.
	require.NoError(t, w.runTasks(w.output.Committer(w.files, 1), 1))
	assert.ErrorContains(t, c.CommitJob(t.Context()), "two attempts of task_1_0001_r_000000")
}

func TestClashesFailTheCommit(t *testing.T) {
	for file, want := range map[string]string{
		"a/b/part-0": "two tasks wrote part-0",
		"part-0/x":   "two tasks wrote part-0",
		"_SUCCESS":   "reserved name",
	} {
		inBothModes(t, func(t *testing.T, overwrite bool) {
			w := newWorld(t, overwrite)
			c := w.output.Committer(w.files, 1)
			require.NoError(t, c.SetupJob(t.Context()))
			require.NoError(t, w.runTasks(c, 1))
			w.write(w.output.AttemptDir(reducer(7, 0)).Join(file), "")
			require.NoError(t, c.CommitTask(t.Context(), reducer(7, 0)))
			require.ErrorContains(t, c.CommitJob(t.Context()), want)
			require.NoError(t, c.AbortJob(t.Context()))
			assert.Equal(t, w.before, w.tree())
		})
	}
}

func TestSuccessMarkerCanBeLeftOut(t *testing.T) {
	inBothModes(t, func(t *testing.T, overwrite bool) {
		w := newWorld(t, overwrite)
		w.output.markSuccess = false
		_, err := w.runJob(w.files, 1)
		require.NoError(t, err)
		want := complete(1)
		delete(want, "out/_SUCCESS")
		assert.Equal(t, want, w.tree())
	})
}
