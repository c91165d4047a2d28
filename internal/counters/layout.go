package counters

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/printable"
)

// frameworkGroups are printed first, in this order, and users' groups after them.
var frameworkGroups = []string{FileSystemGroup, JobGroup, TaskGroup, InputGroup, OutputGroup, BobbinGroup}

// groupTitles keeps the trailing spaces of Hadoop's titles, which scripts match.
var groupTitles = map[string]string{
	FileSystemGroup: "File System Counters",
	JobGroup:        "Job Counters ",
	TaskGroup:       "Map-Reduce Framework",
	InputGroup:      "File Input Format Counters ",
	OutputGroup:     "File Output Format Counters ",
}

// String lays the counters out as Hadoop does at the end of a job: their
// number, then each group after one tab and its counters after two.
func (v Values) String() string {
	var body strings.Builder
	count := 0
	for _, group := range slices.SortedFunc(maps.Keys(v), compareGroups) {
		fmt.Fprintf(&body, "\n\t%s", printable.OneLine(cmp.Or(groupTitles[group], group)))
		for _, name := range v.names(group) {
			fmt.Fprintf(&body, "\n\t\t%s=%d", printable.OneLine(name.Title()), v.Get(name))
			count++
		}
	}
	return fmt.Sprintf("Counters: %d%s", count, &body)
}

// Title is what people call the counter.
func (n Name) Title() string {
	if scheme, verb, ok := strings.Cut(n.Counter, "_BYTES_"); ok && n.Group == FileSystemGroup {
		return scheme + ": Number of bytes " + strings.ToLower(verb)
	}
	return cmp.Or(declarations[n].title, n.Counter)
}

// names lists a group's counters: declared ones in their order, others by name.
func (v Values) names(group string) []Name {
	var names []Name
	for counter := range v[group] {
		names = append(names, Name{group, counter})
	}
	slices.SortFunc(names, func(a, b Name) int {
		return cmp.Or(cmp.Compare(declarations[a].rank, declarations[b].rank), cmp.Compare(a.Counter, b.Counter))
	})
	return names
}

func compareGroups(a, b string) int {
	rank := func(group string) int {
		if i := slices.Index(frameworkGroups, group); i >= 0 {
			return i
		}
		return len(frameworkGroups)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
