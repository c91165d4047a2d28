package kerberos

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/internal/token"
)

// What a NameNode says of a token.
const (
	lapsed    = "has expired, current time"
	cancelled = "can't be found in cache"
)

// heldScript is a mapper that shows what it was given, and waits. Then it reads a file over a new connection,
// since a NameNode checks a token only when one is opened.
const heldScript = `#!/bin/sh
cp "$HADOOP_TOKEN_FILE_LOCATION" %[1]s/tokens
ls -A . >%[1]s/files
env >%[1]s/env
echo held >&2
echo "$mapreduce_job_id" >%[1]s/job.new && mv %[1]s/job.new %[1]s/job
until test -e %[1]s/open; do sleep 0.1; done
KRB5_CONFIG=%[2]s KRB5CCNAME=%[1]s/none exec %[3]s fs --conf-dir %[4]s -cat %[5]s
`

const heldText = "read with the token\n"

// held is a Streaming job whose one map is running, and goes on until it is released.
type held struct {
	*user
	id, gate, out string
	ended         chan error
	printed       bobbin.Output // once it has ended
}

func (u *user) hold(out string, flags ...string) *held {
	u.Helper()
	j := u.submit(out, flags...)
	if !j.awaitMap() {
		require.FailNow(u, "the job ended before its map ran", "%v", <-j.ended)
	}
	return j
}

// submit is hold, without the wait.
func (u *user) submit(out string, flags ...string) *held {
	u.Helper()
	j := &held{user: u, gate: u.TempDir(), out: out, ended: make(chan error, 1)}
	input := u.write(out+".in", heldText)
	mapper := writeLocal(u.T, "map.sh", fmt.Sprintf(heldScript, j.gate, u.hdfs.KDC.ConfFile, u.cli.Binary, u.cli.ConfDir, input))
	go func() {
		var err error
		j.printed, err = u.cli.Run(u.ctx, slices.Concat([]string{"streaming", "-Dmapreduce.job.maps=1", "-Dmapreduce.map.speculative=false", "-Dmapreduce.map.maxattempts=1"}, flags,
			[]string{"-files", mapper, "-input", input, "-output", u.dir + "/" + out, "-mapper", "map.sh", "-reducer", "cat"})...)
		j.ended <- err
	}()
	return j
}

// awaitMap reports whether the map runs before the job ends.
func (j *held) awaitMap() bool {
	j.Helper()
	j.await("the map", func() bool {
		id, _ := os.ReadFile(filepath.Join(j.gate, "job"))
		j.id = strings.TrimSpace(string(id))
		return j.id != "" || len(j.ended) > 0
	})
	return j.id != ""
}

// saw returns the map's files or env.
func (j *held) saw(what string) string {
	text, err := os.ReadFile(filepath.Join(j.gate, what))
	require.NoError(j, err)
	return string(text)
}

func (j *held) tokenFile() string { return filepath.Join(j.gate, "tokens") }

func (j *held) tokens() map[string]token.Token {
	credentials, err := token.ReadFile(j.tokenFile())
	require.NoError(j, err)
	return credentials.Tokens
}

// release lets the map go on, and waits for the job's end.
func (j *held) release() error {
	require.NoError(j, os.WriteFile(filepath.Join(j.gate, "open"), nil, 0o644))
	return <-j.ended
}

func (j *held) succeeds() {
	j.Helper()
	require.NoError(j, j.release())
	require.Equal(j, strings.TrimSpace(heldText), strings.TrimSpace(j.output(j.out)))
}

// holding returns the user with a token file in place of a ticket.
func (u *user) holding(tokenFile string) *user {
	other := *u
	other.cli = u.cli.With(append(u.hdfs.KDC.Env(""), token.FileVariable+"="+tokenFile)...)
	return &other
}

// refusal returns why the NameNode refuses the job's token, or "" if it takes it.
func (j *held) refusal() string {
	if _, err := j.holding(j.tokenFile()).cli.Run(j.ctx, "fs", "-ls", j.dir); err != nil {
		return err.Error()
	}
	return ""
}

func (j *held) awaitRefusal(why string) {
	j.Helper()
	var refusal string
	j.await("the token's end", func() bool {
		refusal = j.refusal()
		return refusal != ""
	})
	require.Contains(j, refusal, why)
}

// archives returns the names of the job's logs on HDFS.
func (j *held) archives() (names []string) {
	entries, _ := j.hdfs.Admin.ReadDir("/tmp/logs/" + j.name + "/bobbin-logs/" + applicationOf(j.id))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
