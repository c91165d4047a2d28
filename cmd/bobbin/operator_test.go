package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/dashes"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/cluster"
	"github.com/bobbin/bobbin/nm"
	"github.com/bobbin/bobbin/rm/client"
)

func TestMain(m *testing.M) {
	nm.SuperviseIfAsked()
	os.Exit(m.Run())
}

// operator runs commands against a standing cluster of one node.
type operator struct {
	*cluster.Cluster
	t *testing.T
}

func newOperator(t *testing.T, key, value string) operator {
	cfg := conf.New()
	cfg.Set(key, value, keys.CommandLine)
	return operatorOf(t, cfg)
}

func operatorOf(t *testing.T, cfg *conf.Config) operator {
	standing, err := cluster.StartStanding(t.Context(), cfg, t.TempDir(), slog.New(slog.DiscardHandler), cluster.Parts{})
	require.NoError(t, err)
	t.Cleanup(func() { standing.Close() })
	return operator{standing, t}
}

func (o operator) try(line string) (string, error) {
	var out strings.Builder
	root := rootCommand()
	root.SetArgs(dashes.Double(allFlags(root), append(strings.Fields(line), "--conf-dir", o.ConfDir())))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(o.t.Context())
	return out.String(), err
}

func (o operator) run(line string) string {
	out, err := o.try(line)
	require.NoError(o.t, err, line)
	return out
}

// saveQueues takes Capacity's settings as key=value words.
func (o operator) saveQueues(words string) {
	text := []byte("<configuration>")
	for word := range strings.FieldsSeq(words) {
		key, value, _ := strings.Cut(word, "=")
		text = fmt.Appendf(text, `<property name="yarn.scheduler.capacity.%s" value="%s"/>`, key, value)
	}
	require.NoError(o.t, os.WriteFile(filepath.Join(o.ConfDir(), "capacity-scheduler.xml"), append(text, "</configuration>"...), 0o600))
}

func TestAnOperatorManagesQueuesAndApplications(t *testing.T) {
	o := newOperator(t, "yarn.cluster.max-application-priority", "5")
	o.saveQueues("root.queues=a,b root.a.capacity=25 root.b.capacity=75 max-parallel-apps=0 typo=1")
	assert.Equal(t, "3 queues are in force.\nHas no effect: yarn.scheduler.capacity.typo\n", o.run("rmadmin -refreshQueues"))
	o.saveQueues("root.queues=a root.a.capacity=half")
	_, err := o.try("rmadmin -refreshQueues")
	assert.ErrorContains(t, err, "nothing has changed: yarn.scheduler.capacity.root.a.capacity")
	assert.Regexp(t, `root\.a +RUNNING +25\.0%.*\nroot\.b +RUNNING +75\.0%`, o.run("queue -list all"))

	submitter, err := client.New(o.Conf(), client.Options{Token: new(o.Token())})
	require.NoError(t, err)
	defer submitter.Close()
	id, _, err := submitter.NewApplication(t.Context())
	require.NoError(t, err)
	require.NoError(t, submitter.Submit(t.Context(), client.Application{
		ID: id, Queue: "a", Master: client.LaunchSpec{Command: "true"}, Resource: client.Resource{MemoryMB: 128},
	}))
	for _, line := range []string{"application -list", "application -status " + id.String(), "queue -list all", "queue -status root"} {
		assert.Contains(t, o.run(line), "queue root.a runs 0 of the 0 applications that it may", line)
	}

	assert.Contains(t, o.run("application -updatePriority 9 -appId "+id.String()), "The priority is held to 5")
	assert.Contains(t, o.run("application -changeQueue b -appId "+id.String()), "Queue : root.b\n")
	var queue struct{ Waits []struct{ Cause string } }
	require.NoError(t, json.Unmarshal([]byte(o.run("queue -status b --json")), &queue))
	assert.Equal(t, []struct{ Cause string }{{"queue-running-limit"}}, queue.Waits)

	assert.Equal(t, "Killed application "+id.String()+"\n", o.run("application -kill "+id.String()))
	assert.JSONEq(t, "[]", o.run("application -list --json"))
	assert.Contains(t, o.run("application -list -appStates killed"), id.String())
}

func TestAnOperatorRetiresANode(t *testing.T) {
	excludes := filepath.Join(t.TempDir(), "excludes")
	require.NoError(t, os.WriteFile(excludes, nil, 0o600))
	o := newOperator(t, "yarn.resourcemanager.nodes.exclude-path", excludes)
	assert.Regexp(t, `\nlocalhost:\d+ +RUNNING +- +0 `, o.run("node -list"))

	require.NoError(t, os.WriteFile(excludes, []byte("localhost\n"), 0o600))
	id, state, _ := strings.Cut(o.run("rmadmin -refreshNodes -g 60 -client"), " is ")
	assert.Equal(t, "DECOMMISSIONED\n", state)
	assert.JSONEq(t, "[]", o.run("node -list --json"))
	assert.Contains(t, o.run("node -status "+id), "Node-State : DECOMMISSIONED\n")
}

func TestANodeMayDrainWithNoLimit(t *testing.T) {
	excludes := filepath.Join(t.TempDir(), "excludes")
	require.NoError(t, os.WriteFile(excludes, nil, 0o600))
	o := newOperator(t, "yarn.resourcemanager.nodes.exclude-path", excludes)
	require.NoError(t, os.WriteFile(excludes, []byte("localhost\n"), 0o600))
	for _, wrong := range []string{"-1", "-g -1 5"} {
		_, err := o.try("rmadmin -refreshNodes " + wrong)
		require.ErrorContains(t, err, "number of seconds")
	}
	assert.Contains(t, o.run("rmadmin -refreshNodes -g -1 -client"), " is DECOMMISSIONED\n")
}

func TestARefreshTakesNoHostsFromAnotherCluster(t *testing.T) {
	inherited := t.TempDir()
	excludes := filepath.Join(inherited, "excludes")
	require.NoError(t, os.WriteFile(excludes, []byte("localhost\n"), 0o600))
	site := fmt.Appendf(nil, `<configuration><property name="yarn.resourcemanager.nodes.exclude-path" value="%s"/></configuration>`, excludes)
	require.NoError(t, os.WriteFile(filepath.Join(inherited, "yarn-site.xml"), site, 0o600))
	cfg, err := conf.Load(inherited)
	require.NoError(t, err)
	assert.Equal(t, "No node has changed.\n", operatorOf(t, cfg).run("rmadmin -refreshNodes"))
}
