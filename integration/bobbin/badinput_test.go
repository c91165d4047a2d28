package bobbin_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
)

func TestBadInputNamesItsCauseAndTouchesNothing(t *testing.T) {
	cli, dir := asUser(t), workDir(t)
	var (
		text      = write(t, dir+"/text", "some words\n")
		precious  = write(t, dir+"/existing/precious", "keep me")
		partial   = write(t, dir+"/partial", strings.Repeat("x", 250))
		out       = dir + "/out"
		nobody    = hadoop.FreeAddr(hadoop.Localhost)
		hadoop1   = hadoop1NameNode(t)
		coded     = erasureCodedDir(t, dir+"/coded")
		brokenDir = t.TempDir()
		brokenXML = filepath.Join(brokenDir, "core-site.xml")
	)
	require.NoError(t, os.WriteFile(brokenXML, []byte("<configuration>\n<property>\n</configuration>\n"), 0o644))
	before := list(t, dir)

	for _, c := range []struct {
		name string
		args []string
		want []string
	}{
		{"missing input", []string{"wordcount", dir + "/absent", out}, []string{dir + "/absent", "not exist"}},
		{"existing output", []string{"wordcount", text, dir + "/existing"}, []string{dir + "/existing", "exists"}},
		{"partial record", []string{"terasort", partial, out}, []string{partial, "100"}},
		{"malformed XML", []string{"wordcount", "--conf-dir", brokenDir, text, out}, []string{brokenXML + ":3", "malformed"}},
		{"malformed value", []string{"wordcount", "-Dmapreduce.map.memory.mb=lots", text, out}, []string{"mapreduce.map.memory.mb", "lots"}},
		{"unreachable NameNode", []string{"wordcount", "--fs", "hdfs://" + nobody, text, out}, []string{nobody, "refused"}},
		{"unreachable ResourceManager", []string{"wordcount", "--rm", nobody, text, out}, []string{nobody, "refused"}},
		{"map fits no node", []string{"wordcount", "-Dmapreduce.map.memory.mb=999999", text, out}, []string{"mapreduce.map.memory.mb", "999999"}},
		{"master fits no node", []string{"wordcount", "-Dyarn.app.mapreduce.am.resource.mb=999999", text, out}, []string{"yarn.app.mapreduce.am.resource.mb", "999999"}},
		{"ViewFS", []string{"wordcount", "--fs", "viewfs://cluster", text, out}, []string{"ViewFS"}},
		{"erasure-coded output", []string{"wordcount", text, coded + "/out"}, []string{coded, "erasure", ecPolicy}},
		{"erasure-coded input", []string{"wordcount", coded, out}, []string{coded, "erasure", ecPolicy}},
		{"Hadoop 1", []string{"wordcount", "--fs", "hdfs://" + hadoop1, text, out}, []string{hadoop1, "Hadoop 1"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			printed := fail(t, cli, c.args...)
			for _, want := range c.want {
				assert.Contains(t, printed, want)
			}
			assert.Equal(t, before, list(t, dir))
		})
	}
	assert.Equal(t, "keep me", read(t, precious))
	assert.Equal(t, []string{"precious"}, list(t, dir+"/existing"))
	assert.Equal(t, []string{"file"}, list(t, coded))
}

// ecPolicy needs only three DataNodes.
const ecPolicy = "XOR-2-1-1024k"

// erasureCodedDir makes a directory with one striped file in it.
func erasureCodedDir(t *testing.T, dir string) string {
	const ecAdmin = "org.apache.hadoop.hdfs.tools.ECAdmin"
	h, local := hdfs.Get(t), filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(local, []byte("some words\n"), 0o644))
	require.NoError(t, h.Admin.Mkdir(dir, 0o755))
	require.NoError(t, h.Admin.Chown(dir, user, user))
	for _, command := range [][]string{
		{ecAdmin, "-enablePolicy", "-policy", ecPolicy},
		{ecAdmin, "-setPolicy", "-policy", ecPolicy, "-path", dir},
		{hadoop.FsShell, "-put", local, dir},
	} {
		_, err := h.Run(t.Context(), command[0], command[1:]...)
		require.NoError(t, err)
	}
	return dir
}

// hadoop1NameNode stands in for one, which reads the start of a newer client's header and hangs up.
func hadoop1NameNode(t *testing.T) (addr string) {
	l, err := net.Listen("tcp", hadoop.FreeAddr(hadoop.Localhost))
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			_, _ = io.ReadFull(conn, make([]byte, len("hrpc")+2))
			_ = conn.Close()
		}
	}()
	return l.Addr().String()
}

func TestAPanicReachesTheTerminal(t *testing.T) {
	cli, dir := asUser(t), workDir(t)
	cli.Binary = filepath.Join(filepath.Dir(cli.Binary), "panicker")
	input := write(t, dir+"/in", strings.Repeat("harmless\n", 1001)+"poison\n")

	printed := fail(t, cli, input, dir+"/out")
	assert.Contains(t, printed, "cannot digest poison")
	assert.Contains(t, printed, "panicker/main.go:", "the stack")
	assert.Regexp(t, `127\.0\.1\.[123]`, printed, "the host")
	assert.Contains(t, printed, input)
	assert.Contains(t, printed, "9009", "the offset")
	assert.Equal(t, []string{"in"}, list(t, dir))
}

func TestTheClusterIsClosedToAClientWithNoToken(t *testing.T) {
	cli := unconfigured(t)
	cli.ConfDir = t.TempDir()
	for _, site := range []string{"core-site.xml", "yarn-site.xml"} {
		require.NoError(t, os.Symlink(filepath.Join(cluster.Get(t).ConfDir, site), filepath.Join(cli.ConfDir, site)))
	}
	assert.Contains(t, fail(t, cli, "node", "-list"), "token")
	assert.Contains(t, fail(t, cli, "rm"), "bobbin init")
}
