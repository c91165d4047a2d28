package apps_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/token"
)

func TestSparkShufflesAndGrowsAndShrinks(t *testing.T) {
	needFull(t)
	spark, err := hadoop.InstallSpark()
	hadoop.Check(t, err)

	for mode, settings := range map[string]hadoop.Settings{
		"client":  nil, // it ships Spark's jars, as one archive
		"cluster": {"spark.yarn.jars": "local:" + filepath.Join(spark.Home, "jars", "*")},
	} {
		t.Run(mode, func(t *testing.T) {
			s := newSession(t, cluster.Get(t))
			args := []string{"--master", "yarn", "--deploy-mode", mode}
			for key, value := range settings.With(hadoop.Settings{
				"spark.yarn.tags": s.tag, "spark.pyspark.python": spark.Python, "spark.yarn.maxAppAttempts": "1",
				"spark.driver.extraJavaOptions": quickJVM, "spark.executor.extraJavaOptions": quickJVM, "spark.yarn.am.extraJavaOptions": quickJVM,
				"spark.yarn.am.waitTime": "10m", "spark.yarn.scheduler.heartbeat.interval-ms": "200",

				"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.shuffleTracking.enabled": "true",
				"spark.dynamicAllocation.minExecutors": "0", "spark.dynamicAllocation.maxExecutors": "2",
				"spark.dynamicAllocation.executorIdleTimeout": "10s", "spark.dynamicAllocation.shuffleTracking.timeout": "10s",
			}) {
				args = append(args, "--conf", key+"="+value)
			}
			submit := s.cli.With("SPARK_HOME="+spark.Home, "JAVA_HOME="+hadoop.Require(t).JavaHome, "SPARK_LOCAL_IP="+hadoop.Localhost, "SPARK_SUBMIT_OPTS="+quickJVM)
			submit.Binary = filepath.Join(spark.Home, "bin", "spark-submit")
			_, err := submit.Run(s.ctx, append(args, "testdata/spark.py", s.write("text", verse), s.dir+"/counts", s.dir+"/report")...)
			require.NoError(t, err)

			app := s.awaitEnd("-appTags", s.tag)
			assert.Equal(t, application{app.ID, "SPARK", user, "FINISHED", "SUCCEEDED", app.Diagnostics}, app)
			assert.Equal(t, verseCounts, strings.Join(slices.Sorted(strings.Lines(s.output(s.dir+"/counts"))), ""))
			var report struct {
				First, Shipped []string
				Container      string
				HasToken       bool
			}
			require.NoError(t, json.Unmarshal([]byte(s.output(s.dir+"/report")), &report))
			assert.Contains(t, report.Container, strings.TrimPrefix(app.ID, "application_"))
			assert.NotEmpty(t, report.First)
			assert.NotContains(t, report.First, report.Container, "the first executors were given back")

			// Spark ships every file at the top of the configuration directory.
			assert.Contains(t, report.Shipped, "yarn-site.xml")
			assert.NotContains(t, report.Shipped, filepath.Base(token.SecretFileName))
			assert.NotContains(t, report.Shipped, filepath.Base(token.UserFileName))
			assert.False(t, report.HasToken)
		})
	}
}
