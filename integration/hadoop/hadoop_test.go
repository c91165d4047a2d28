package hadoop_test

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
)

var (
	hdfs = hadoop.SharedHDFS(hadoop.HDFSOptions{DataNodes: 2, Racks: []string{"/a", "/b"}})
	yarn = hadoop.SharedYARN(hdfs, hadoop.YARNOptions{})

	securedHDFS = hadoop.SharedHDFS(hadoop.HDFSOptions{HA: true, Security: &hadoop.Security{RPC: "privacy", Transfer: "privacy", AES: true}})
	securedYARN = hadoop.SharedYARN(securedHDFS, hadoop.YARNOptions{})
)

// noHistoryServer has a client that misses its master's last seconds take the ResourceManager's word for the outcome.
// A site file cannot say so, since Hadoop passes over an empty value there.
const noHistoryServer = "-Dmapreduce.jobhistory.address="

func TestMain(m *testing.M) { hadoop.Main(m) }

func TestTheMachinesKerberosConfigurationIsHidden(t *testing.T) {
	if !hadoop.InSandbox() {
		t.Skip("there is no sandbox")
	}
	if info, err := os.Stat("/etc/krb5.conf"); !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
		assert.Zero(t, info.Size())
	}
}

func TestDataNodesHaveTheirOwnHostsAndRacks(t *testing.T) {
	out, err := hdfs.Get(t).Run(t.Context(), hadoop.DFSAdmin, "-printTopology")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)Rack: /a\s+127\.0\.1\.1:.*Rack: /b\s+127\.0\.1\.2:`, out)
}

func TestApacheYARNRunsAJobWithNoNetworkButLoopback(t *testing.T) {
	client := yarn.Get(t).Client
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, i := range interfaces {
		assert.True(t, i.Flags&net.FlagLoopback != 0 || i.Flags&net.FlagUp == 0, i.Name)
	}

	client.User = "alice"
	require.NoError(t, hdfs.Get(t).AddUser(client.User))
	out, err := client.Example(t.Context(), "pi", noHistoryServer, "1", "1000")
	require.NoError(t, err)
	assert.Contains(t, out, "Estimated value of Pi is 3.1")
}

func TestKerberizedYARNRunsAJobForATicketAndNoneWithout(t *testing.T) {
	if os.Getenv("BOBBIN_TEST_FULL") == "" {
		t.Skip("it starts a cluster of its own; make test-full runs it")
	}
	y := securedYARN.Get(t)
	require.NoError(t, securedHDFS.Get(t).AddUser("alice"))
	client, err := y.As("alice")
	require.NoError(t, err)
	out, err := client.Example(t.Context(), "pi", noHistoryServer, "1", "1000")
	require.NoError(t, err)
	assert.Contains(t, out, "Estimated value of Pi is 3.1")

	client.Env = y.KDC.Env("")
	_, err = client.FS(t.Context(), "-ls", "/")
	assert.ErrorContains(t, err, "Client cannot authenticate via:[TOKEN, KERBEROS]")
}
