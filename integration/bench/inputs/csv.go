package inputs

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const (
	orderSize         = 62
	ordersPerCustomer = 16
	days              = 1096
)

var (
	firstDay  = time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC)
	countries = strings.Fields(`Argentina Australia Austria Belgium Brazil Canada Chile Denmark Egypt Finland France Germany India
		Ireland Italy Japan Kenya Mexico Netherlands Norway Poland Portugal Spain Sweden Vietnam`)
	categories = strings.Fields(`appliances baby beauty books cameras clothing computers crafts furniture games garden groceries
		health jewellery music office pets shoes sports toys`)
)

// Customers is the table that goes with [Orders] of the same size, and is about a sixteenth as large.
// One name in ten is quoted.
var Customers = Kind{
	Name: "customers", header: "id,name,email,country,signed_up\n", sizePerLine: orderSize * ordersPerCustomer,
	lines: func(r *rand.Rand, _ int64) appendLine {
		return func(b []byte, i int64) []byte {
			first, last := pick(r, words()), pick(r, words())
			name := first + " " + last
			if r.IntN(10) == 0 {
				name = `"` + last + ", " + first + `"`
			}
			return appendDay(fmt.Appendf(b, "%d,%s,%s.%s@example.com,%s,", i+1, name, first, last, pick(r, countries)), r)
		}
	},
}

// Orders has 548,000 combinations of country, category and day, and a quoted comment in one row of ten.
// One customer in a thousand has no orders, and one order in a thousand no customer.
var Orders = Kind{
	Name: "orders", header: "order_id,customer_id,day,country,category,product,quantity,cents,comment\n", sizePerLine: orderSize,
	lines: func(r *rand.Rand, count int64) appendLine {
		customers, vocabulary := max(count/ordersPerCustomer, 1), words()[:10_000]
		number := func(b []byte, n int64) []byte { return append(strconv.AppendInt(b, n, 10), ',') }
		word := func(b []byte, choices []string) []byte { return append(append(b, pick(r, choices)...), ',') }
		return func(b []byte, i int64) []byte {
			b = number(number(b, 100_000_001+i), 1+customers/1000+r.Int64N(customers))
			b = word(word(word(append(appendDay(b, r), ','), countries), categories), vocabulary)
			b = number(number(b, 1+r.Int64N(9)), 100+r.Int64N(99_900))
			if r.IntN(10) == 0 {
				b = fmt.Appendf(b, `"%s %s %s, %s %s"`, pick(r, vocabulary), pick(r, vocabulary), pick(r, vocabulary), pick(r, vocabulary), pick(r, vocabulary))
			}
			return b
		}
	},
}

func appendDay(b []byte, r *rand.Rand) []byte {
	return firstDay.Add(time.Duration(r.IntN(days))*24*time.Hour).AppendFormat(b, time.DateOnly)
}
