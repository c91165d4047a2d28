package mapreduce

import (
	"errors"
	"iter"

	"github.com/bobbin/bobbin/mapreduce/internal/codec"
)

// Values is the values of one key. They stream by, so there can be more than fit in memory.
type Values[V any] struct {
	task   *Task
	ranged bool

	// They are either held, for a combiner, or come from the sorted records.
	held   []V
	groups *groups
	codec  codec.Codec[V]
}

var errSecondPass = errors.New("a key's values were ranged over twice: they stream by once, so collect them in a slice to pass over them again")

// All yields the values. It can be ranged over only once; a second time fails the job.
func (v *Values[V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		if v.ranged {
			v.task.abort(permanent(errSecondPass))
		}
		v.ranged = true
		for i := 0; ; i++ {
			var value V
			switch {
			case i < len(v.held):
				value = v.held[i]
			case v.groups != nil && v.groups.nextValue():
				value, _ = v.codec.Read(v.groups.value)
			default:
				return
			}
			if !yield(value) {
				return
			}
		}
	}
}
