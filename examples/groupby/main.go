// Groupby adds up a table of orders by country, category and day. It shows a struct as a key.
//
//	groupby ORDERS... OUT
package main

import (
	"time"

	mr "github.com/bobbin/bobbin/mapreduce"
)

var job = mr.New("groupby", mr.CSV[order](), byGroup, sum).Combine(sum).Output(mr.CSVOutput)

func main() { mr.Main(job) }

// order is the columns that the job needs.
type order struct {
	group
	Quantity, Cents int64
}

// A group sorts by its fields, in turn.
type group struct {
	Country, Category string
	Day               time.Time `layout:"2006-01-02"`
}

type totals struct{ Orders, Quantity, Cents int64 }

func byGroup(o order, out *mr.Out[group, totals]) error {
	out.Emit(o.group, totals{1, o.Quantity, o.Cents})
	return nil
}

func sum(key group, parts *mr.Values[totals], out *mr.Out[group, totals]) error {
	var all totals
	for part := range parts.All() {
		all = totals{all.Orders + part.Orders, all.Quantity + part.Quantity, all.Cents + part.Cents}
	}
	out.Emit(key, all)
	return nil
}
