package kerberos

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
)

// java is Hadoop's own client, with the user's ticket and site files.
func (u *user) java() hadoop.Client {
	java := u.hdfs.Client
	java.ConfDir = u.cli.ConfDir
	java.Env = u.cli.With("JAVA_TOOL_OPTIONS=-Djava.security.krb5.conf=" + u.hdfs.KDC.ConfFile +
		" -Dlog4j.configuration=file:" + filepath.Join(u.hdfs.ConfDir, "log4j.properties")).Env
	return java
}

func TestJavaApplicationsRunOnBobbin(t *testing.T) {
	needFull(t)
	t.Parallel()
	for level, s := range map[string]site{"authentication": authentication, "privacy": privacy} {
		t.Run(level+"/DistributedShell", func(t *testing.T) {
			ada := s.ada(t, "Bobbin")
			java := ada.java()
			script := writeLocal(t, "make.sh", strings.Join([]string{
				"KRB5_CONFIG=" + ada.hdfs.KDC.ConfFile, ada.cli.Binary, "fs --conf-dir", ada.cli.ConfDir, "-mkdir", ada.dir + "/$CONTAINER_ID",
			}, " "))
			_, err := java.Run(ada.ctx, hadoop.DistributedShell, "-jar", java.Jar("hadoop-yarn-applications-distributedshell"),
				"-master_memory", "512", "-container_memory", "256", "-num_containers", "2", "-shell_script", script)
			require.NoError(t, err)
			made, err := ada.hdfs.Admin.ReadDir(ada.dir)
			require.NoError(t, err)
			assert.Len(t, made, 2)
		})
		t.Run(level+"/MapReduce", func(t *testing.T) {
			const quickJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
			ada := s.ada(t, "Bobbin")
			require.NoError(t, ada.hdfs.Admin.MkdirAll("/tmp/hadoop-yarn/staging", 0o777))
			require.NoError(t, ada.hdfs.Admin.Chmod("/tmp/hadoop-yarn/staging", 0o1777))
			public := "/tmp/stop-" + level // anyone can read it, so the nodes keep it for all users
			require.NoError(t, ada.hdfs.WriteFile(public, []byte("or\n")))
			mapper := writeLocal(t, "map.sh", "#!/bin/sh\ntr ' ' '\\n' | grep -vxFf stop\n")
			flags := hadoop.Settings{
				"mapreduce.jobhistory.address": "", "mapreduce.job.maps": "1", "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "100",
				"mapreduce.map.java.opts": quickJVM, "mapreduce.reduce.java.opts": quickJVM, "yarn.app.mapreduce.am.command-opts": "-Xmx1024m " + quickJVM,
			}.Flags()
			printed, err := ada.java().Command(ada.ctx, hadoop.Streaming, slices.Concat(flags, []string{
				"-files", mapper + "," + ada.hdfs.URI + public + "#stop", "-input", ada.write("text", "to be or not to be\n"),
				"-output", ada.dir + "/out", "-mapper", "map.sh", "-reducer", "uniq -c",
			})...).CombinedOutput()
			require.NoError(t, err, "%s", printed)
			assert.Regexp(t, `^\s*2 be\s+1 not\s+2 to\s*$`, ada.output("out"))
			assert.Contains(t, string(printed), "map 100% reduce 0%", "only the master can have told the client that")
		})
	}
}
