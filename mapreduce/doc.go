// Package mapreduce runs MapReduce jobs written in Go, on YARN or on a cluster
// that it starts inside the program. Import it as mr.
//
//	func words(line []byte, out *mr.Out[[]byte, int64]) error {
//		for w := range mr.Words(line) {
//			out.Emit(w, 1)
//		}
//		return nil
//	}
//
//	func sum(w []byte, counts *mr.Values[int64], out *mr.Out[[]byte, int64]) error {
//		var total int64
//		for n := range counts.All() {
//			total += n
//		}
//		out.Emit(w, total)
//		return nil
//	}
//
//	func main() {
//		mr.Main(mr.New("wordcount", mr.Lines, words, sum).Combine(sum))
//	}
//
// # Vocabulary
//
// An [Input] yields records. A mapper turns each into keys and values, which it
// emits to an [Out]. They are partitioned among reducers and sorted by key. A
// reducer is called once for each key, with its [Values], and what it emits is
// written by an [OutputFormat]. A [Task] is one map or reducer at work.
//
// # One binary
//
// The program that submits a job is also its master and its workers. Those
// processes find the job by name in [Init] or [Main], and never return from
// there. So a job is defined before that call, the same way in every process,
// and whatever differs from run to run travels as a [Param].
//
// # Borrowed bytes
//
// A []byte in a record, key or value is borrowed: it is valid only until the
// call, or the loop iteration, that received it ends. Keep a bytes.Clone, or use
// string. Emit copies what it is given.
//
// # Keys and values
//
// Numbers, strings, bytes, times, and structs, arrays, slices and pointers of
// those can be keys. Values can also hold maps. Keys sort as their fields do, in
// turn; a field tagged `mr:"desc"` sorts in reverse. A time keeps its instant,
// and in a value also its offset from UTC. A type with MarshalBinary and
// UnmarshalBinary travels as those bytes, and sorts as they do.
package mapreduce
