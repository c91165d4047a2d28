// Package migrate turns a Hadoop 1 configuration into Bobbin's.
//
// A Plan is the new configuration and the reason for each choice in it. Rules
// consume the JobTracker's and the TaskTrackers' settings; what no rule consumes
// is carried over as written, or dropped if it is MapReduce's and has no effect.
// Nothing is written until the whole plan is known to be valid.
package migrate

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
)

// oldFiles are Hadoop 1's files of properties. Later ones win.
var oldFiles = []string{
	"hadoop-site.xml", "core-site.xml", "hdfs-site.xml", "mapred-site.xml", "mapred-queue-acls.xml", "capacity-scheduler.xml",
}

// Plan is a new configuration.
type Plan struct {
	oldDir   string
	old      *conf.Config
	consumed map[string]bool // by name in old

	settings map[string]property
	files    map[string][]byte // other than site files, by name
	notes    []string
	faults   []error
}

type property struct {
	Name  string `xml:"name"`
	Value string `xml:"value"`
	Final bool   `xml:"final,omitempty"`
	Why   string `xml:"description,omitempty"`
}

// Read makes the plan for the configuration in dir. Those of overrides that come from the command line stand over it.
func Read(dir string, overrides *conf.Config) (*Plan, error) {
	p := &Plan{oldDir: dir, old: conf.New(), consumed: map[string]bool{}, settings: map[string]property{}, files: map[string][]byte{}}
	found := false
	for _, name := range oldFiles {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err != nil { // A broken link is not passed over.
			continue
		}
		if err := p.old.ReadFile(path); err != nil {
			return nil, err
		}
		found = true
	}
	if !found {
		return nil, fmt.Errorf("%s holds none of Hadoop's site files, such as mapred-site.xml", dir)
	}
	for name := range p.old.All() {
		if name == keys.RMAddress.Name || name == keys.RMHostname.Name {
			return nil, fmt.Errorf("%s is for YARN already (%s is set): use `bobbin init --conf-dir %[1]s`", dir, name)
		}
	}

	p.address(overrides)
	slots := p.sizes()
	p.nodes()
	p.hostLists()
	p.queues(slots)
	p.carryRest()
	for name := range overrides.All() {
		if overrides.Origin(name) == keys.CommandLine {
			text, _ := overrides.Raw(name)
			p.set(name, text, "Given on the command line.")
		}
	}
	return p, errors.Join(append(p.faults, p.result().Check())...)
}

// result returns the new configuration, with each setting's old origin if it has one.
func (p *Plan) result() *conf.Config {
	c := conf.New()
	for name, setting := range p.settings {
		origin := "the migration"
		if setting.Why == "" {
			origin = p.old.Origin(name)
		}
		c.Set(name, setting.Value, origin)
	}
	return c
}

// ResourceManager returns the host on which the ResourceManager is to run.
func (p *Plan) ResourceManager() string { return keys.RMHostname.Get(p.result()) }

func (p *Plan) set(name string, value any, why string, args ...any) {
	p.settings[name] = property{Name: name, Value: fmt.Sprint(value), Why: fmt.Sprintf(why, args...)}
}

func (p *Plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

func (p *Plan) fault(name string, why error) { p.faults = append(p.faults, p.old.Invalid(name, why)) }

// take consumes old settings that mean the same, and returns the first that is not blank.
func (p *Plan) take(names ...string) (name, value string) {
	for _, candidate := range slices.Backward(names) {
		p.consumed[candidate] = true
		if text, _ := p.old.Lookup(candidate); strings.TrimSpace(text) != "" {
			name, value = candidate, strings.TrimSpace(text)
		}
	}
	return name, value
}

// parsed is take for a value that has a syntax. It returns def if none is set.
func parsed[T any](p *Plan, def T, parse func(string) (T, error), names ...string) T {
	name, text := p.take(names...)
	if name == "" {
		return def
	}
	value, err := parse(text)
	if err != nil {
		p.fault(name, err)
		return def
	}
	return value
}

// retuned are settings that Bobbin would obey, to its cost.
var retuned = map[string]string{
	"mapreduce.task.io.sort.mb":           "the sort buffer follows the container's size",
	"mapreduce.map.output.compress":       "map output is compressed by default, at little cost",
	"mapreduce.map.output.compress.codec": "the default codec for map output is quicker",
}

var ofMapReduce = regexp.MustCompile(`^(mapred|mapreduce|tasktracker|jobclient|hadoop\.job)\.|^io\.sort\.`)

// carryRest keeps or drops each setting that no rule has consumed.
func (p *Plan) carryRest() {
	var dropped []string
	keep := func(name string) {
		text, final := p.old.Raw(name)
		p.settings[name] = property{Name: name, Value: text, Final: final}
	}
	for name := range p.old.All() {
		_, declared := conf.Describe(name)
		_, chosen := p.settings[name]
		switch spelling := strings.Join(append(conf.Aliases(name), name), " or "); {
		case p.consumed[name] || chosen:
		case retuned[name] != "":
			p.note("Dropped %s: %s.", spelling, retuned[name])
		case ofMapReduce.MatchString(name) && !declared:
			dropped = append(dropped, spelling)
		default:
			keep(name)
		}
	}
	if len(dropped) > 0 {
		p.note("Dropped, since they have no effect here:\n    %s", strings.Join(dropped, "\n    "))
	}
	// A setting stays, whatever its own worth, if a kept one refers to it.
	for again := true; again; {
		again = false
		for _, setting := range p.settings {
			for _, match := range variable.FindAllStringSubmatch(setting.Value, -1) {
				_, isKept := p.settings[match[1]]
				if _, isSet := p.old.Lookup(match[1]); isSet && !isKept {
					keep(match[1])
					again = true
				}
			}
		}
	}
}

var variable = regexp.MustCompile(`\$\{([^}$ ]+)\}`)

// String explains each choice.
func (p *Plan) String() string {
	var text strings.Builder
	var kept []string
	for _, name := range slices.Sorted(maps.Keys(p.settings)) {
		if setting := p.settings[name]; setting.Why == "" {
			kept = append(kept, name)
		} else {
			fmt.Fprintf(&text, "%s = %s\n    %s\n", name, setting.Value, setting.Why)
		}
	}
	if len(kept) > 0 {
		fmt.Fprintf(&text, "\nKept as they were, under their current names:\n    %s\n", strings.Join(kept, "\n    "))
	}
	for _, note := range p.notes {
		fmt.Fprintf(&text, "\n%s\n", note)
	}
	return text.String()
}
