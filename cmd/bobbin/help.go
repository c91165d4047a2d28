package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bobbin/bobbin/internal/conf"
)

// maxSlips is how many wrong, missing or extra characters a mistyped verb or flag may have.
const maxSlips = 2

// addHelp completes a tree of commands with what helps to type them.
func addHelp(root *cobra.Command) {
	root.SetFlagErrorFunc(suggestFlag)
	cobra.CheckErr(root.RegisterFlagCompletionFunc("define", completeSetting))
	cobra.CheckErr(root.MarkPersistentFlagDirname("conf-dir"))

	// pflag offers a value for each switch, which nobody needs to give.
	const switchValues = "[=true|false]"
	usual := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		text := capture(cmd, func() { usual(cmd, args) })
		fmt.Fprint(cmd.OutOrStdout(), strings.ReplaceAll(text, switchValues, strings.Repeat(" ", len(switchValues))))
	})
}

// capture returns what write prints to a command's output.
func capture(cmd *cobra.Command, write func()) string {
	defer cmd.SetOut(cmd.OutOrStdout())
	var text strings.Builder
	cmd.SetOut(&text)
	write()
	return text.String()
}

// withVerbs completes a command that only holds others, so that a wrong verb is an error. It shows an example of each.
func withVerbs(cmd *cobra.Command, verbs ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(verbs...)
	var examples []string
	for _, verb := range verbs {
		first, _, _ := strings.Cut(verb.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.Args = noSuchVerb
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return cmd
}

// noSuchVerb refuses the arguments of a command that only holds others.
func noSuchVerb(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var verbs []string
	for _, verb := range cmd.Commands() {
		verbs = append(verbs, verb.Name())
	}
	if like := nearest(args[0], verbs); like != "" {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], like)
	}
	return fmt.Errorf("unknown command %q; there are %s", args[0], strings.Join(verbs, ", "))
}

// suggestFlag names the flag that an unknown one is most like.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	dashes, typed := "--", unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" { // a long flag may have one dash
		dashes = "-"
		typed, _, _ = strings.Cut(letters, "=")
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	if like := nearest(typed, names); like != "" {
		return fmt.Errorf("unknown flag %s%s; did you mean %[1]s%[3]s?", dashes, typed, like)
	}
	return fmt.Errorf("unknown flag %s%s", dashes, typed)
}

// nearest returns the name that typed is most like, or "" if it is like none.
func nearest(typed string, names []string) (best string) {
	fewest := min(maxSlips, len(typed)/2) + 1
	for _, name := range names {
		if slips := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name)); slips < fewest {
			best, fewest = name, slips
		}
	}
	return best
}

// completeKey completes a command's one argument, a configuration key.
func completeKey(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return keysBeginning(typed, ""), cobra.ShellCompDirectiveNoFileComp
}

// completeSetting completes the KEY= of -D.
func completeSetting(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return keysBeginning(typed, "="), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func keysBeginning(prefix, suffix string) (keys []cobra.Completion) {
	for _, key := range conf.Declared() {
		if strings.HasPrefix(key.Name, prefix) {
			keys = append(keys, cobra.CompletionWithDesc(key.Name+suffix, key.Help))
		}
	}
	return keys
}
