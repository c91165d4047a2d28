package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/cmd/bobbin/internal/confdoc"
	"github.com/bobbin/bobbin/internal/dashes"
)

// execute runs a command that needs no cluster.
func execute(args ...string) (string, error) {
	var out strings.Builder
	root := rootCommand()
	root.SetArgs(dashes.Double(allFlags(root), args))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.Execute()
	return out.String(), err
}

func TestMistakesGetASuggestion(t *testing.T) {
	for line, want := range map[string]string{
		"wordcont":                 "Did you mean this?\n\twordcount",
		"token craete":             `unknown command "craete"; did you mean create?`,
		"secret replace":           `unknown command "replace"; there are add, drop, reset, use`,
		"job -lst":                 "unknown flag -lst; did you mean -list?",
		"wordcount --ovewrite a b": "unknown flag --ovewrite; did you mean --overwrite?",
		"doctor -confdir=/etc":     "unknown flag -confdir; did you mean -conf-dir?",
	} {
		_, err := execute(strings.Fields(line)...)
		assert.ErrorContains(t, err, want, line)
	}
	_, err := execute("wordcount", "-x")
	assert.EqualError(t, err, "unknown flag -x")
}

func TestKeysAreCompleted(t *testing.T) {
	out, err := execute("__complete", "conf", "get", "bobbin.cluster.no")
	require.NoError(t, err)
	assert.Regexp(t, `^bobbin.cluster.nodes\t`, out)
	out, err = execute("__complete", "wordcount", "-D", "bobbin.cluster.no")
	require.NoError(t, err)
	assert.Regexp(t, `^bobbin.cluster.nodes=\t`, out)
}

func TestEveryCommandHasAnExampleOfItself(t *testing.T) {
	for _, cmd := range withDescendants(rootCommand()) {
		_, examples, _ := strings.Cut(ownHelp(cmd), "\nExamples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		assert.Contains(t, examples, cmd.CommandPath())
	}
}

func TestTheReferencesAreUpToDate(t *testing.T) {
	for page, want := range map[string]string{"commands.md": commandReference(rootCommand()), "configuration.md": confdoc.Reference()} {
		text, err := os.ReadFile("../../docs/" + page)
		require.NoError(t, err)
		assert.Equal(t, want, string(text), "run `make references`")
	}
}
