package mapreduce

import "github.com/bobbin/bobbin/mapreduce/internal/program"

// Job is a job that can be run, such as one that [New] returns.
type Job interface{ program.Job }

// handle is embedded under a name that users cannot see.
type handle = program.Handle

// Mapper is called for each record of the input.
type Mapper[R, K, V any] = func(record R, out *Out[K, V]) error

// Reducer is called for each key, in order, with all of that key's values.
type Reducer[K, V, OutK, OutV any] = func(key K, values *Values[V], out *Out[OutK, OutV]) error

// Definition is a Job whose maps emit K and V, and whose output is OutK and
// OutV. Its methods change it and return it, so that calls can be chained.
type Definition[K, V, OutK, OutV any] struct {
	*handle
	name    string
	sources []Source[K, V]
	reduce  Reducer[K, V, OutK, OutV] // nil in a map-only job
	combine Reducer[K, V, K, V]
	output  OutputFormat[OutK, OutV]

	shape      shape[K, V]
	partition  func(key K, reducers int) int
	totalOrder bool
	reducers   int // 0 leaves the number open

	mapHooks    hooks[K, V]
	reduceHooks hooks[OutK, OutV]
}

// New defines a job. Its name must be unique in the program.
func New[R, K, V, OutK, OutV any](name string, input Input[R], mapper Mapper[R, K, V], reducer Reducer[K, V, OutK, OutV]) *Definition[K, V, OutK, OutV] {
	return Join(name, reducer, From(input, mapper))
}

// MapOnly defines a job with no reducers. Each map writes what it emits to a file of its own, unsorted.
func MapOnly[R, K, V any](name string, input Input[R], mapper Mapper[R, K, V]) *Definition[K, V, K, V] {
	return Join[K, V, K, V](name, nil, From(input, mapper))
}

// Join defines a job with several inputs, each with its own mapper. It is run
// with one input argument for each, in the same order.
func Join[K, V, OutK, OutV any](name string, reducer Reducer[K, V, OutK, OutV], sources ...Source[K, V]) *Definition[K, V, OutK, OutV] {
	d := &Definition[K, V, OutK, OutV]{name: name, sources: sources, reduce: reducer, output: TextOutput[OutK, OutV]}
	d.handle = program.NewHandle(compiled[K, V, OutK, OutV]{d})
	return d
}

// Identity is the reducer that emits each value with its key. A job that only sorts uses it.
func Identity[K, V any](key K, values *Values[V], out *Out[K, V]) error {
	for value := range values.All() {
		out.Emit(key, value)
	}
	return nil
}

// Combine shrinks a map's output before it is shuffled. The combiner is called
// any number of times, even none, with some of a key's values, among them ones
// that it emitted. It must emit the key that it was given.
func (d *Definition[K, V, OutK, OutV]) Combine(combiner Reducer[K, V, K, V]) *Definition[K, V, OutK, OutV] {
	d.combine = combiner
	return d
}

// Output sets the format of the output. The default is [TextOutput].
func (d *Definition[K, V, OutK, OutV]) Output(format OutputFormat[OutK, OutV]) *Definition[K, V, OutK, OutV] {
	d.output = format
	return d
}

// Reducers fixes the number of reducers, for a job whose result depends on it.
// Otherwise it is mapreduce.job.reduces, or what suits the input and the cluster.
func (d *Definition[K, V, OutK, OutV]) Reducers(n int) *Definition[K, V, OutK, OutV] {
	d.reducers = n
	return d
}

// Partition chooses each key's reducer, from 0 to reducers-1. The default is by a hash of the key.
// It gets the key as a reducer does, so a time is in UTC.
func (d *Definition[K, V, OutK, OutV]) Partition(partition func(key K, reducers int) int) *Definition[K, V, OutK, OutV] {
	d.partition, d.totalOrder = partition, false
	return d
}

// TotalOrder gives each reducer a range of keys, so that the output files are
// in order as a whole. The master finds the ranges by running the mapper on
// samples of the input, and discards what it emits and counts there.
func (d *Definition[K, V, OutK, OutV]) TotalOrder() *Definition[K, V, OutK, OutV] {
	d.partition, d.totalOrder = nil, true
	return d
}

// Order is a direction to sort in.
type Order bool

// The two orders.
const (
	Ascending  Order = false
	Descending Order = true
)

// SortKeys sets the order in which reducers get their keys. The default is Ascending.
func (d *Definition[K, V, OutK, OutV]) SortKeys(order Order) *Definition[K, V, OutK, OutV] {
	d.shape.keyOrder = order
	return d
}

// SortValues has each key's values arrive in order, which is a secondary sort.
// Values then sort as keys do. Without it their order is not defined.
func (d *Definition[K, V, OutK, OutV]) SortValues(order Order) *Definition[K, V, OutK, OutV] {
	d.shape.sortValues, d.shape.valueOrder = true, order
	return d
}

// Codec turns a type into bytes and back. Where it is sorted by, the order of
// those bytes is its order, and equal keys must have equal bytes.
type Codec[T any] struct {
	Append func(dst []byte, value T) ([]byte, error)
	// Decode must copy what it keeps of src, or its result is borrowed too.
	Decode func(src []byte) (T, error)
}

// KeyCodec replaces the built-in encoding of the keys that maps emit.
func (d *Definition[K, V, OutK, OutV]) KeyCodec(codec Codec[K]) *Definition[K, V, OutK, OutV] {
	d.shape.keyCodec = &codec
	return d
}

// ValueCodec replaces the built-in encoding of the values that maps emit.
func (d *Definition[K, V, OutK, OutV]) ValueCodec(codec Codec[V]) *Definition[K, V, OutK, OutV] {
	d.shape.valueCodec = &codec
	return d
}

// BeforeMap sets a function that each map calls before its first record.
func (d *Definition[K, V, OutK, OutV]) BeforeMap(setup func(out *Out[K, V]) error) *Definition[K, V, OutK, OutV] {
	d.mapHooks.before = setup
	return d
}

// AfterMap sets a function that each map calls after its last record, unless it has failed.
func (d *Definition[K, V, OutK, OutV]) AfterMap(finish func(out *Out[K, V]) error) *Definition[K, V, OutK, OutV] {
	d.mapHooks.after = finish
	return d
}

// BeforeReduce sets a function that each reducer calls before its first key.
func (d *Definition[K, V, OutK, OutV]) BeforeReduce(setup func(out *Out[OutK, OutV]) error) *Definition[K, V, OutK, OutV] {
	d.reduceHooks.before = setup
	return d
}

// AfterReduce sets a function that each reducer calls after its last key, unless it has failed.
func (d *Definition[K, V, OutK, OutV]) AfterReduce(finish func(out *Out[OutK, OutV]) error) *Definition[K, V, OutK, OutV] {
	d.reduceHooks.after = finish
	return d
}

type hooks[K, V any] struct {
	before, after func(*Out[K, V]) error
}

func (h hooks[K, V]) around(out *Out[K, V], work func() error) error {
	if h.before != nil {
		if err := h.before(out); err != nil {
			return err
		}
	}
	if err := work(); err != nil || h.after == nil {
		return err
	}
	return h.after(out)
}

// compiled gives a Definition the methods of a program.Program, out of users' sight.
type compiled[K, V, OutK, OutV any] struct {
	*Definition[K, V, OutK, OutV]
}

func (j compiled[K, V, OutK, OutV]) Name() string { return j.name }
