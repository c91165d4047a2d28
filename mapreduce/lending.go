package mapreduce

import (
	"bytes"
	"iter"

	"github.com/bobbin/bobbin/mapreduce/internal/codec"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
)

// endLoan is what Try does to bytes that it has lent, once the loan is over.
type endLoan func(lent []byte)

func keepLoans([]byte) {}

func spoilLoans(lent []byte) {
	for i := range lent {
		lent[i] = 0xdb
	}
}

// lending returns the job with its functions wrapped, so that each borrows bytes that are used for nothing else.
func (d *Definition[K, V, OutK, OutV]) lending(end endLoan) program.Program {
	wrapped := *d
	wrapped.sources = nil
	for _, source := range d.sources {
		wrapped.sources = append(wrapped.sources, source.lending(end))
	}
	wrapped.reduce, wrapped.combine = lendToReducer(d.reduce, d.shape, end), lendToReducer(d.combine, d.shape, end)
	return compiled[K, V, OutK, OutV]{&wrapped}
}

func lendToMapper[R, K, V any](mapper Mapper[R, K, V], end endLoan) Mapper[R, K, V] {
	if !codec.Borrows[R]() {
		return mapper
	}
	return func(record R, out *Out[K, V]) error {
		lent, err := codec.Marshal(record)
		if err != nil { // a record need not be of a type that can be encoded
			return mapper(record, out)
		}
		defer end(lent)
		if record, err = codec.Unmarshal[R](lent); err != nil {
			return err
		}
		return mapper(record, out)
	}
}

func lendToReducer[K, V, OutK, OutV any](reduce Reducer[K, V, OutK, OutV], s shape[K, V], end endLoan) Reducer[K, V, OutK, OutV] {
	if reduce == nil {
		return nil
	}
	return func(key K, values *Values[V], out *Out[OutK, OutV]) error {
		c, err := s.newCodec()
		if err != nil {
			return err
		}
		group := bytes.Clone(c.encodeKey(key))
		lent := bytes.Clone(group)
		defer end(lent)
		key, _ = c.key.Read(lent)

		next, stop := iter.Pull2(func(yield func(key, value []byte) bool) {
			for value := range values.All() {
				recordKey, recordValue := c.encode(group, value)
				recordKey, recordValue = bytes.Clone(recordKey), bytes.Clone(recordValue)
				more := yield(recordKey, recordValue)
				end(recordKey)
				if end(recordValue); !more {
					return
				}
			}
		})
		defer stop()
		g := &groups{task: out.task, source: pulled(next), sortValues: s.sortValues, records: new(tally), group: group}
		return reduce(key, &Values[V]{task: out.task, groups: g, codec: c.value}, out)
	}
}

// pulled is a record.Source that cannot fail.
type pulled func() (key, value []byte, ok bool)

func (p pulled) Next() (key, value []byte, ok bool) { return p() }

func (pulled) Err() error { return nil }
