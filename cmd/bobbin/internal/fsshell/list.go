package fsshell

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/bobbin/bobbin/hdfsclient"
)

// lister is a run of -ls. Its columns widen as it meets longer values, and never narrow.
type lister struct {
	*call
	replication, owner, group, size int
}

func (c *call) ls() error {
	c.orHere()
	l := &lister{call: c, replication: 3, size: 10}
	return c.each(func(it item) error {
		if it.IsDir && !c.has("d") {
			return l.directory(it)()
		}
		l.batch([]item{it})
		return nil
	})
}

func (l *lister) directory(dir item) step {
	items, err := l.children(dir)
	slices.SortStableFunc(items, l.compare)
	return func() error {
		if len(items) > 0 && !l.has("R") && !l.has("C") {
			fmt.Fprintf(l.out, "Found %d items\n", len(items))
		}
		l.batch(items)
		return err
	}
}

func (l *lister) compare(a, b item) int {
	if l.has("r") {
		a, b = b, a
	}
	switch {
	case l.has("t"):
		return l.timeOf(b).Compare(l.timeOf(a))
	case l.has("S"):
		return cmp.Compare(b.Size, a.Size)
	}
	return cmp.Compare(a.name, b.name)
}

func (l *lister) timeOf(it item) time.Time {
	if l.has("u") {
		return it.AccessTime
	}
	return it.ModTime
}

func (l *lister) batch(items []item) {
	for _, it := range items {
		l.owner, l.group = max(l.owner, len(it.Owner)), max(l.group, len(it.Group))
		l.size = max(l.size, len(strconv.FormatInt(it.Size, 10)))
	}
	descends := func(it item) bool { return it.IsDir && l.has("R") && !l.has("d") }
	p := inTurn
	if slices.ContainsFunc(items, descends) {
		p = fetching
	}
	overlap(l.call, items, p, func(it item) step {
		beneath := result(nil)
		if descends(it) {
			beneath = l.directory(it)
		}
		return func() error {
			l.print(it)
			return beneath()
		}
	})
}

func (l *lister) print(it item) {
	if l.has("C") {
		fmt.Fprintln(l.out, it.name)
		return
	}
	mode, replication := []byte(it.Mode.Perm().String()), strconv.Itoa(it.Replication)
	if it.IsDir {
		mode[0], replication = 'd', "-"
	}
	if it.Mode&fs.ModeSticky != 0 {
		mode[9] = "Tt"[it.Mode&1]
	}
	if l.has("q") {
		it.name = strings.Map(func(r rune) rune {
			if unicode.IsGraphic(r) {
				return r
			}
			return '?'
		}, it.name)
	}
	fmt.Fprintf(l.out, "%s %*s %-*s %-*s %*s %s %s\n", mode, l.replication, replication, l.owner, it.Owner, l.group, it.Group,
		l.size, l.number(it.Size), l.timeOf(it).Format("2006-01-02 15:04"), it.name)
}

// number spells a size or a count. With -h that is as Hadoop does: 1023, 1 K, 1.5 M.
func (c *call) number(n int64) string {
	if !c.has("h") || n < 1024 {
		return strconv.FormatInt(n, 10)
	}
	power := (bits.Len64(uint64(n)) - 1) / 10
	unit := int64(1) << (10 * power)
	if n%unit == 0 {
		return fmt.Sprintf("%d %c", n/unit, " KMGTPE"[power])
	}
	tenths := int64(float64(n)/float64(unit)*10 + 0.5)
	if tenths == 10240 {
		tenths, power = 10, power+1
	}
	return fmt.Sprintf("%d.%d %c", tenths/10, tenths%10, " KMGTPE"[power])
}

func (c *call) du() error {
	c.orHere()
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', tabwriter.StripEscape)
	if c.has("v") {
		fmt.Fprintln(table, "SIZE\tDISK_SPACE_CONSUMED_WITH_ALL_REPLICAS\tFULL_PATH_NAME")
	}
	row := func(it item, usage hdfsclient.Usage) {
		fmt.Fprintf(table, "%s\t%s\t\xff%s\xff\n", c.number(usage.Size), c.number(usage.Stored), it.name)
	}
	if c.has("s") {
		c.measure(c.items(c.args), row)
		return table.Flush()
	}
	c.visit(c.items(c.args), func(it item) (err error) {
		items := []item{it}
		if it.IsDir {
			items, err = c.children(it)
		}
		c.measure(items, row)
		return err
	})
	return table.Flush()
}

func (c *call) measure(items []item, show func(item, hdfsclient.Usage)) {
	overlap(c, items, fetching, func(it item) step {
		if !it.exists {
			return result(problem(it.name, isMissing))
		}
		usage, err := c.FS.Usage(c.ctx, it.Path)
		return func() error {
			if err == nil {
				show(it, usage)
			}
			return err
		}
	})
}

func (c *call) count() error {
	const layout = "%12s %12s %18s %s\n"
	if c.has("v") {
		fmt.Fprintf(c.out, layout, "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME")
	}
	c.measure(c.items(c.args), func(it item, usage hdfsclient.Usage) {
		fmt.Fprintf(c.out, layout, c.number(usage.Dirs), c.number(usage.Files), c.number(usage.Size), it.name)
	})
	return nil
}

func (c *call) test() error {
	switch len(c.flags) {
	case 0:
		return usageError("No test flag given")
	case 1:
	default:
		return usageError("Only one test flag is allowed")
	}
	c.visit(c.items(c.args), func(it item) error {
		holds := c.has("e") || c.has("d") && it.IsDir || c.has("f") && !it.IsDir || c.has("s") && it.Size > 0 || c.has("z") && it.Size == 0
		if !it.exists || !holds {
			c.status = statusFailed
		}
		return nil
	})
	return nil
}
