package mapreduce

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/progress"
)

// insteadOf says what does the work of a setting that people often rely on.
var insteadOf = map[string]string{
	"mapred.child.java.opts":     keys.MapMemoryMB.Name + " and " + keys.ReduceMemoryMB.Name + " size tasks",
	"mapreduce.map.java.opts":    keys.MapMemoryMB.Name + " sizes maps",
	"mapreduce.reduce.java.opts": keys.ReduceMemoryMB.Name + " sizes reducers",
}

// tellUnused lists the settings that have no effect, each once in a session. Those
// in site files, which a job inherits by the dozen, are only counted, and only if they concern jobs.
func (s *Session) tellUnused(cfg *conf.Config) {
	var chosen []string
	inherited := 0
	for _, name := range keys.Unused(cfg) {
		if _, told := s.told.LoadOrStore(name, true); told || isParam(name) {
			continue
		}
		switch {
		case name == keys.JobTracker && s.embedded != nil && !isLocalRunner(cfg):
			progress.Warn(s.progress, "this job runs on this machine alone, since the configuration names a JobTracker "+
				"and no ResourceManager: see `bobbin conf migrate`")
		case strings.HasPrefix(name, "bobbin."), cfg.Dir() == "" || !strings.Contains(cfg.Origin(name), cfg.Dir()+string(filepath.Separator)):
			chosen = append(chosen, describeUnused(name))
		case strings.HasPrefix(name, "mapred"):
			inherited++
		}
	}
	if inherited > 0 {
		chosen = append(chosen, fmt.Sprintf("%d in the site files (`bobbin conf unused` lists them)", inherited))
	}
	if len(chosen) > 0 {
		progress.Warn(s.progress, "settings with no effect here: "+strings.Join(chosen, ", "))
	}
}

func isLocalRunner(cfg *conf.Config) bool {
	address, _ := cfg.Lookup(keys.JobTracker)
	return strings.TrimSpace(address) == "local"
}

func describeUnused(name string) string {
	text := strings.Join(append([]string{name}, conf.Aliases(name)...), " or ")
	if instead, ok := insteadOf[name]; ok {
		text += " (" + instead + ")"
	} else if suggestion := keys.Suggest(name); suggestion != "" {
		text += " (" + suggestion + ")"
	}
	return text
}
