package mapreduce

import "sync/atomic"

// Local is a value that each task sets up for itself, such as a compiled pattern or a table read from a side file.
type Local[T any] struct {
	index int
	setUp func(*Task) (T, error)
}

var localCount atomic.Int64

// PerTask declares a Local. Call it once, in a package-level variable.
func PerTask[T any](setUp func(*Task) (T, error)) Local[T] {
	return Local[T]{int(localCount.Add(1) - 1), setUp}
}

// Get returns the task's value. The first call sets it up, and ends the attempt if that fails.
func (l Local[T]) Get(t *Task) T {
	if l.index < len(t.locals) {
		if value, ok := t.locals[l.index].(*T); ok {
			return *value
		}
	}
	value, err := l.setUp(t)
	if err != nil {
		t.abort(err)
	}
	t.locals = append(t.locals, make([]any, max(l.index+1-len(t.locals), 0))...)
	t.locals[l.index] = &value
	return value
}
