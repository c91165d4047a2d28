package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRowsTakeHadoopsSuffixes(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "12": 12, "3k": 3e3, "10M": 1e7, "2b": 2e9, "1t": 1e12} {
		rows, err := parseRows(text)
		require.NoError(t, err)
		assert.Equal(t, want, rows)
	}
	for _, text := range []string{"", "k", "-1", "1.5m", "1g", "1km", "999999999t"} {
		_, err := parseRows(text)
		assert.Error(t, err, text)
	}
}

func TestSingleDashFlagsReachTheirCommand(t *testing.T) {
	root := rootCommand()
	line := "-fs hdfs://nn -D a=b sleep -m 3 -mt 5 -rt=7 -r2"
	cmd, args, err := root.Find(doubleDashes(root, strings.Fields(line)))
	require.NoError(t, err)
	require.NoError(t, cmd.ParseFlags(args))
	for name, want := range map[string]string{"fs": "hdfs://nn", "maps": "3", "reduces": "2", "mt": "5", "rt": "7"} {
		assert.Equal(t, want, cmd.Flag(name).Value.String())
	}
}

func TestAFlagIsReadAsItsOwnCommandDefinesIt(t *testing.T) {
	for line, want := range map[string]string{
		"job -status -json job_1_0001":       "job --status --json job_1_0001",
		"job -kill -conf-dir etc job_1_0001": "job --kill --conf-dir etc job_1_0001",
		"node -status -json":                 "node --status -json",
		"-conf-dir etc fs -rm -r old":        "--conf-dir etc fs -rm -r old",
		"fs -conf-dir etc -rm -r old":        "fs -conf-dir etc -rm -r old",
	} {
		assert.Equal(t, strings.Fields(want), doubleDashes(rootCommand(), strings.Fields(line)))
	}
}
