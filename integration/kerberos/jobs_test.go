package kerberos

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/token"
)

var (
	authentication = newSite(nil, secured(hadoop.Security{}))
	privacy        = newSite(nil, secured(hadoop.Security{RPC: "privacy", Transfer: "privacy", AES: true}))
)

func TestJobsRunAfterKinit(t *testing.T) {
	t.Parallel()
	integrity := newSite(t, secured(hadoop.Security{RPC: "integrity", Transfer: "integrity"}))
	for level, s := range map[string]site{"authentication": authentication, "integrity": integrity, "privacy": privacy} {
		for kind := range clusters {
			t.Run(level+"/"+kind, func(t *testing.T) {
				if s != privacy {
					needFull(t)
				}
				ada := s.ada(t, kind)
				ada.teraSort()
				ada.stream()
			})
		}
	}
}

func (u *user) teraSort() {
	const rows = 50_000
	generated := u.bobbin("teragen", "-Dmapreduce.job.maps=2", fmt.Sprint(rows), u.dir+"/rows")
	sorted := u.bobbin("terasort", "-Dmapreduce.job.reduces=2", u.dir+"/rows", u.dir+"/sorted")
	assert.EqualValues(u, rows, sorted.Counter("Reduce output records"))
	before, after := slices.Collect(slices.Chunk([]byte(u.output("rows")), 100)), u.output("sorted")
	slices.SortFunc(before, slices.Compare)
	require.Len(u, before, rows, generated)
	assert.True(u, string(slices.Concat(before...)) == after, "the output is the rows in order") //nolint:testifylint // A diff would be megabytes.
}

// stream has one side file staged from the local disk, and one fetched from where it lies.
func (u *user) stream() {
	mapper := writeLocal(u.T, "map.sh", "#!/bin/sh\ntr ' ' '\\n' | grep -vxFf stop\n")
	u.bobbin("streaming", "-Dmapreduce.job.maps=1", "-files", mapper+","+u.hdfs.URI+u.write("stop", "or\n"), "-input", u.write("text", "to be or not to be\n"),
		"-output", u.dir+"/counts", "-mapper", "map.sh", "-reducer", "uniq -c")
	assert.Regexp(u, `^\s*2 be\s+1 not\s+2 to\s*$`, u.output("counts"))
}

func TestAJobIsItsOwnersAlone(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Bobbin", "Apache"} {
		t.Run(kind, func(t *testing.T) {
			if kind == "Apache" {
				needFull(t)
			}
			ada := privacy.ada(t, kind)
			bob := logIn(t, "bob", ada.hdfs, clusters[kind](t, privacy))
			bob.cli = bob.cli.With("HADOOP_USER_NAME=ada")
			job := ada.hold("out")
			assert.Regexp(t, `bob.* (may not|cannot perform)`, bob.refused("application", "-kill", applicationOf(job.id)))
			bob.refused("job", "-kill", job.id)
			job.succeeds()
			assert.Contains(t, bob.refused("fs", "-cat", ada.dir+"/out/part-00000"), "user=bob")
			assert.Contains(t, bob.refused("wordcount", ada.dir+"/out", bob.dir+"/out"), "user=bob")
			assert.Contains(t, ada.bobbin("fs", "-cat", ada.dir+"/out/part-00000"), "read with the token")

			second := ada.hold("second")
			ada.bobbin("application", "-kill", applicationOf(second.id))
			assert.ErrorContains(t, <-second.ended, "killed")
			second.awaitRefusal(cancelled)
		})
	}
}

func TestContainersGetATokenAndNoLogin(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"embedded", "Bobbin"} {
		t.Run(kind, func(t *testing.T) {
			ada := privacy.ada(t, kind)
			keytab, err := ada.hdfs.KDC.Keytab("ada")
			require.NoError(t, err)
			report := filepath.Join(t.TempDir(), "report.html")
			job := ada.hold("out", "-Dbobbin.kerberos.keytab="+keytab, "-Dbobbin.kerberos.principal=ada", "--report", report)
			assert.NotRegexp(t, `KRB5CCNAME|ada\.keytab|login-`, job.saw("env")+job.saw("files"))
			tokens := slices.Collect(maps.Values(job.tokens()))
			require.Len(t, tokens, 1)
			assert.Equal(t, token.KindHDFS, tokens[0].Kind)
			job.succeeds()
			job.awaitRefusal(cancelled)

			page, err := os.ReadFile(report)
			require.NoError(t, err)
			seen := logsIn(clusters[kind](t, privacy))
			seen["the client"], seen["the report"], seen["the environment"] = string(job.printed), string(page), job.saw("env")
			if kind == "Bobbin" {
				assert.NotEmpty(t, job.archives(), "the logs were moved before the token ended")
				seen["the logs"] = string(ada.bobbin("logs", job.id))
				assert.Contains(t, seen["the logs"], "held")
				require.NoError(t, ada.hdfs.Admin.Walk("/tmp/hadoop-yarn/staging/ada/.bobbin/jobs/"+job.id, func(name string, info fs.FileInfo, err error) error {
					if err == nil && !info.IsDir() {
						page, err = ada.hdfs.Admin.ReadFile(name)
						seen[name] = string(page)
					}
					return err
				}))
			}
			password := tokens[0].Password
			for name, text := range seen {
				for _, spelling := range []string{string(password), hex.EncodeToString(password), base64.RawStdEncoding.EncodeToString(password), fmt.Sprintf("%d", password)} {
					assert.NotContains(t, text, spelling, name)
				}
			}
		})
	}
}

func TestCommandsAndCustomMastersGetTokens(t *testing.T) {
	t.Parallel()
	for kind := range clusters {
		t.Run(kind, func(t *testing.T) {
			if kind != "Bobbin" {
				needFull(t)
			}
			ada := privacy.ada(t, kind)
			fs := []string{"env", "KRB5_CONFIG=" + ada.hdfs.KDC.ConfFile, ada.cli.Binary, "fs", "--conf-dir", ada.cli.ConfDir}
			assert.Contains(t, ada.bobbin(slices.Concat([]string{"run", "--"}, fs, []string{"-cat", ada.write("text", heldText)})...), heldText)
			if kind == "embedded" {
				return
			}
			custom := ada.cli
			custom.Binary = filepath.Join(filepath.Dir(custom.Binary), "custommaster")
			_, err := custom.Run(ada.ctx, append(fs, "-mkdir", "-p", ada.dir+"/made")...)
			require.NoError(t, err)
			_, err = ada.hdfs.Admin.Stat(ada.dir + "/made")
			assert.NoError(t, err)
		})
	}
}

func TestWithoutATicketNothingRuns(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"embedded", "Bobbin"} {
		t.Run(kind, func(t *testing.T) {
			ada := privacy.ada(t, kind)
			ada.cli = ada.cli.With(ada.hdfs.KDC.Env("")...)
			assert.Contains(t, ada.refused("wordcount", ada.write("text", "a\n"), ada.dir+"/out"), "kinit")
		})
	}
}

func TestAKeytabServesWithoutATicket(t *testing.T) {
	needFull(t)
	t.Parallel()
	ada := authentication.ada(t, "embedded")
	keytab, err := ada.hdfs.KDC.Keytab("ada")
	require.NoError(t, err)
	ada.cli = ada.cli.With(append(ada.hdfs.KDC.Env(""), "TMPDIR="+t.TempDir())...)
	login, text, out := "-Dbobbin.kerberos.keytab="+keytab, ada.write("text", "a\n"), ada.dir+"/out"

	// The next run must also clear up after one that was killed.
	killed := ada.cli.Command(ada.ctx, "streaming", login, "-input", text, "-output", out, "-mapper", "sleep 600")
	require.NoError(t, killed.Start())
	ada.await("the job's directory", func() bool {
		_, err := ada.hdfs.Admin.Stat(out + "/_temporary")
		return err == nil
	})
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	ada.bobbin("wordcount", login, text, out)
	assert.Equal(t, "a\t1\n", ada.output("out"))
}

func TestAStandingClusterActsWithItsOwnersTicket(t *testing.T) {
	needFull(t)
	t.Parallel()
	ada, dir := privacy.ada(t, "embedded"), t.TempDir()
	cluster, err := hadoop.StartDaemon(ada.cli.Command(ada.ctx, "cluster", "--dir", dir), filepath.Join(dir, "cluster.log"))
	require.NoError(t, err)
	defer cluster.Stop(patience)
	require.NoError(t, cluster.Await(ada.ctx, "its configuration", func() bool {
		_, err := os.Stat(filepath.Join(dir, "conf", "yarn-site.xml"))
		return err == nil
	}))
	ada.cli.ConfDir = filepath.Join(dir, "conf")
	job := ada.hold("out")
	job.succeeds()
	job.awaitRefusal(cancelled)
	assert.Contains(t, ada.bobbin("logs", job.id), "held")

	bob := logIn(t, "bob", ada.hdfs, dir)
	bob.cli.ConfDir = ada.cli.ConfDir
	assert.Contains(t, bob.refused("pi", "1", "1"), "ticket is bob, but the token for the cluster is ada's")
}

func TestANameServiceFailsOverUnderAJob(t *testing.T) {
	needFull(t)
	t.Parallel()
	pair := newSite(t, hadoop.HDFSOptions{HA: true, Security: &hadoop.Security{}})
	for kind := range clusters {
		t.Run(kind, func(t *testing.T) {
			ada := pair.ada(t, kind)
			job := ada.hold("out")
			assert.Regexp(t, `^\[ha-hdfs:\w+\]$`, fmt.Sprint(slices.Collect(maps.Keys(job.tokens()))))
			require.NoError(t, ada.hdfs.Failover(ada.ctx))
			job.succeeds()
			job.awaitRefusal(cancelled)
		})
	}
}

func TestAJobUsesASecondNameNode(t *testing.T) {
	needFull(t)
	t.Parallel()
	first := authentication.hdfs.Get(t)
	second, err := hadoop.StartHDFS(t.Context(), hadoop.Require(t), hadoop.HDFSOptions{Security: &hadoop.Security{KDC: first.KDC}})
	require.NoError(t, err)
	defer second.Close()
	named := hadoop.Settings{"dfs.namenode.rpc-address.second": second.Addr}
	ada := logIn(t, "ada", first, ownCluster(t, bobbin.Options{HDFS: first, Settings: named}).Dir)
	require.NoError(t, second.WriteFile("/text", []byte("to be\n")))
	there := second.URI + "/text"

	unnamed := authentication.ada(t, "Bobbin")
	assert.Contains(t, unnamed.refused("wordcount", there, ada.dir+"/out"), "dfs.namenode.rpc-address.NAME")
	unnamed.bobbin("wordcount", "-Dmapreduce.job.hdfs-servers.token-renewal.exclude="+hadoop.Localhost, there, ada.dir+"/unrenewed")
	authentication.ada(t, "embedded").bobbin("wordcount", there, ada.dir+"/embedded")

	ada.bobbin("wordcount", there, ada.dir+"/out")
	assert.Equal(t, "be\t1\nto\t1\n", ada.output("out"))
	ada.bobbin("wordcount", ada.dir+"/out", second.URI+"/tmp/out")
	assert.Contains(t, ada.bobbin("fs", "-cat", second.URI+"/tmp/out/part-*"), "1\t2\n")
	assert.Contains(t, ada.bobbin("run", "--files", there, "--", "cat", "text"), "to be\n")

	read := []string{"--", "env", "KRB5_CONFIG=" + ada.hdfs.KDC.ConfFile, "KRB5CCNAME=none", ada.cli.Binary, "fs", "--conf-dir", ada.cli.ConfDir, "-cat", there}
	ada.refused(append([]string{"run"}, read...)...)
	assert.Contains(t, ada.bobbin(append([]string{"run", "-Dmapreduce.job.hdfs-servers=" + second.URI}, read...)...), "to be\n")

	logsThere := ownCluster(t, bobbin.Options{HDFS: ada.hdfs, Settings: named.With(hadoop.Settings{"yarn.nodemanager.remote-app-log-dir": second.URI + "/tmp/logs"})})
	job := logIn(t, "ada", ada.hdfs, logsThere.Dir).hold("logged")
	job.succeeds()
	job.awaitRefusal(cancelled)
	job.hdfs = second
	assert.NotEmpty(t, job.archives())
}
