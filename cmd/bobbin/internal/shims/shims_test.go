package shims

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTranslate(t *testing.T) {
	for line, want := range map[string]string{
		"hadoop dfs -rmr out":                                                  "fs -rmr out",
		"hdfs dfs -ls":                                                         "fs -ls",
		"hadoop --config /c job -list":                                         "job --conf-dir=/c -list",
		"mapred streaming -input a":                                            "streaming -input a",
		"yarn app -list":                                                       "application -list",
		"yarn jar hadoop-mapreduce-examples-2.7.jar pi 1 2":                    "pi 1 2",
		"hadoop jar /h/hadoop-0.20.2-examples.jar wordcount a b":               "wordcount --default-reducers=1 a b",
		"hadoop jar hadoop-mapreduce-client-jobclient-tests.jar sleep -m 1":    "sleep -m 1",
		"hadoop jar /h/contrib/streaming/hadoop-0.20.2-streaming.jar -input a": "streaming -input a",
		"hadoop jar hadoop-streaming-2.7.jar hadoop-streaming.jar -input a":    "streaming -input a",
	} {
		words := strings.Fields(line)
		args, err := Translate(words[0], words[1:])
		require.NoError(t, err, line)
		assert.Equal(t, want, strings.Join(args, " "))
	}
	for line, want := range map[string]string{
		"hadoop":                                  "commands dfs, fs, jar, job, version",
		"hadoop distcp a b":                       "distcp is not a command",
		"hadoop jar my-streaming-etl.jar Main":    "Hadoop 3's own client",
		"hadoop jar hadoop-examples.jar sudoku x": "and not sudoku",
	} {
		words := strings.Fields(line)
		_, err := Translate(words[0], words[1:])
		assert.ErrorContains(t, err, want)
	}
}

func TestPathsStayTextInScripts(t *testing.T) {
	odd := filepath.Join(t.TempDir(), "it's \"$HOME\" `id`\n\\ *")
	require.NoError(t, os.Mkdir(odd, 0o755))
	binary := filepath.Join(odd, "bobbin")
	require.NoError(t, os.WriteFile(binary, []byte("#!/bin/sh\nprintf '%s|' \"$HADOOP_CONF_DIR\" \"$@\"\n"), 0o755))
	require.NoError(t, WriteHome(odd, binary, odd))
	for given, want := range map[string]string{"": odd, "/mine": "/mine"} {
		t.Setenv("HADOOP_CONF_DIR", given)
		out, err := exec.Command(filepath.Join(odd, "bin", "yarn"), "a b", "").Output()
		require.NoError(t, err)
		assert.Equal(t, want+"|shim|yarn|a b||", string(out))
	}
}

func TestOnlyShimsAreReplaced(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, WriteHome(dir, "/old", ""))
	require.NoError(t, WriteHome(dir, "/new", ""))
	theirs := filepath.Join(dir, "bin", "hadoop")
	require.NoError(t, os.WriteFile(theirs, []byte("real"), 0o755))
	assert.ErrorContains(t, WriteHome(dir, "/newer", ""), "is not a shim")
	data, err := os.ReadFile(theirs)
	require.NoError(t, err)
	assert.Equal(t, "real", string(data))
}
