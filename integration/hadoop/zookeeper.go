package hadoop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// ZooKeeperOptions shape a ZooKeeper.
type ZooKeeperOptions struct {
	Network *Network // nil for loopback
}

// ZooKeeper is one server, from the jar that comes with Hadoop. Several clusters may share it.
// Its data and its address outlast [Daemon.Restart].
type ZooKeeper struct {
	*Daemon
	Address string
	dir     string
}

// A short tick allows short sessions and leases, which a sync behind other tests' writes could outlast.
const zooKeeperConfig = `dataDir=%s
clientPortAddress=%s
clientPort=%s
tickTime=250
maxSessionTimeout=120000
maxClientCnxns=0
preAllocSize=1024
forceSync=no
admin.enableServer=false
%s`

// StartZooKeeper returns once the server serves.
func StartZooKeeper(ctx context.Context, d *Distribution, opts ZooKeeperOptions) (*ZooKeeper, error) {
	z, err := launchZooKeeper(d, opts, "", 0)
	if err != nil {
		return nil, err
	}
	if err := z.AwaitServing(ctx); err != nil {
		return nil, errors.Join(err, z.Close())
	}
	return z, nil
}

// launchZooKeeper starts the server with this id among the peers, or one on its own if there are none.
func launchZooKeeper(d *Distribution, opts ZooKeeperOptions, peers string, id int) (*ZooKeeper, error) {
	dir, err := os.MkdirTemp("", "zookeeper-")
	if err != nil {
		return nil, err
	}
	host := opts.Network.Hub()
	port := opts.Network.FreePort(host)
	z := &ZooKeeper{Address: net.JoinHostPort(host, port), dir: dir}
	config, class := filepath.Join(dir, "zoo.cfg"), "org.apache.zookeeper.server.ZooKeeperServerMain"
	if peers != "" {
		class = "org.apache.zookeeper.server.quorum.QuorumPeerMain"
	}
	err = errors.Join(
		Settings{}.WriteConfDir(dir),
		os.WriteFile(config, fmt.Appendf(nil, zooKeeperConfig, dir, host, port, peers), 0o644),
		os.WriteFile(filepath.Join(dir, "myid"), fmt.Append(nil, id), 0o644))
	if err == nil {
		cmd := Client{Distribution: d, ConfDir: dir}.Command(context.Background(), class, config)
		z.Daemon, err = StartDaemon(cmd, filepath.Join(dir, "zookeeper.log"))
	}
	if err != nil {
		return nil, errors.Join(err, z.Close())
	}
	return z, nil
}

// SharedZooKeeper declares a shared ZooKeeper on loopback.
func SharedZooKeeper() *Shared[*ZooKeeper] {
	return Share(func(ctx context.Context, d *Distribution) (*ZooKeeper, error) {
		return StartZooKeeper(ctx, d, ZooKeeperOptions{})
	})
}

// AwaitServing waits until the server takes sessions.
func (z *ZooKeeper) AwaitServing(ctx context.Context) error {
	return z.Await(ctx, "ZooKeeper to serve", func() bool { return z.Mode() != "" })
}

// Mode is standalone, leader or follower, or empty while the server takes no sessions.
func (z *ZooKeeper) Mode() string {
	conn, err := net.Dial("tcp", z.Address)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	_, _ = io.WriteString(conn, "srvr")
	status, _ := io.ReadAll(conn)
	_, rest, _ := strings.Cut(string(status), "Mode: ")
	mode, _, _ := strings.Cut(rest, "\n")
	return mode
}

// Close kills the server and deletes its data.
func (z *ZooKeeper) Close() error {
	if z.Daemon != nil {
		z.Kill()
	}
	return os.RemoveAll(z.dir)
}

// Ensemble is three ZooKeeper servers on loopback, any two of which serve.
type Ensemble []*ZooKeeper

// StartEnsemble returns once every server serves.
func StartEnsemble(ctx context.Context, d *Distribution) (Ensemble, error) {
	const size = 3
	peers := []byte("initLimit=120\nsyncLimit=20\n")
	for id := 1; id <= size; id++ {
		_, electionPort, _ := net.SplitHostPort(FreeAddr(Localhost))
		peers = fmt.Appendf(peers, "server.%d=%s:%s\n", id, FreeAddr(Localhost), electionPort)
	}
	var e Ensemble
	for id := 1; id <= size; id++ {
		z, err := launchZooKeeper(d, ZooKeeperOptions{}, string(peers), id)
		if err != nil {
			return nil, errors.Join(err, e.Close())
		}
		e = append(e, z)
	}
	for _, z := range e {
		if err := z.AwaitServing(ctx); err != nil {
			return nil, errors.Join(err, e.Close())
		}
	}
	return e, nil
}

// Close kills the servers and deletes their data.
func (e Ensemble) Close() (err error) {
	for _, z := range e {
		err = errors.Join(err, z.Close())
	}
	return err
}
