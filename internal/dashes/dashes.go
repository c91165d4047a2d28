// Package dashes lets pflag read long flags in Hadoop's spelling.
package dashes

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Double gives a second dash to each long flag that has only one: -files becomes
// --files. Values, and all after "--", stay as they are.
func Double(flags *pflag.FlagSet, args []string) []string {
	normal := slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimPrefix(args[i][1:], "-"), "=")
		flag := flags.Lookup(name)
		if flag != nil && !strings.HasPrefix(args[i], "--") {
			normal[i] = "-" + args[i]
		}
		if flag == nil && len(name) == 1 {
			flag = flags.ShorthandLookup(name)
		}
		if flag != nil && flag.NoOptDefVal == "" && !hasValue {
			i++
		}
	}
	return normal
}
