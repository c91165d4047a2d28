package keys

import (
	"regexp"

	"github.com/bobbin/bobbin/internal/conf"
)

var (
	// frameworks matches the names that are Hadoop's or Bobbin's to define. Any other may be a job's own.
	frameworks = regexp.MustCompile(`^(mapred|mapreduce|yarn|stream|io|ipc|fs|dfs|net|hadoop|tasktracker|bobbin)\.`)
	// undeclarable matches the names that have an effect and no declaration, mostly because the user chooses a part of them.
	undeclarable = regexp.MustCompile(`^(dfs\.(nameservices$|ha\.namenodes\.|namenode\.rpc-address\.|client\.failover\.proxy\.provider\.)` +
		`|.*\.principal\.pattern$|mapreduce\.(map|reduce)\.env\.|yarn\.scheduler\.capacity\.|yarn\.resourcemanager\.(.*address|hostname|bind-host)\.|bobbin\.(param\.|job\.inputs$))`)
)

// Unused lists the framework's settings in c that nothing in this program reads.
func Unused(c *conf.Config) (names []string) {
	for name, value := range c.All() {
		_, declared := conf.Describe(name)
		isSo := name == "mapreduce.framework.name" && value == "yarn"
		if frameworks.MatchString(name) && !declared && !undeclarable.MatchString(name) && !isSo {
			names = append(names, name)
		}
	}
	return names
}
