package durable

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/store"
)

const (
	// layoutVersion is that of the znodes, whatever the records in them.
	layoutVersion = 1
	zkUser        = "bobbin"
	minTimeout    = 500 * time.Millisecond
	retryPause    = 100 * time.Millisecond
)

// ensemble is a place in ZooKeeper: one znode, whose data is a lease and whose children are the records.
//
// The holder writes the lease again with each write, and at least four times in its duration.
// A standby takes it once it has seen no write for that long. An ephemeral znode would do
// the same, but up to a tick later, and only for the timeouts that the servers allow.
//
// Each of those writes names the znode's version, so ZooKeeper refuses all that a deposed
// holder sends. That fence needs no clock. Clocks only keep such a holder from answering.
type ensemble struct {
	servers  []string
	root     string
	timeout  time.Duration
	password string
	sealer   cipher.AEAD
	id       string
	log      *slog.Logger

	// process tells this process's leases from all others. It need not wait for its own to run out.
	process string
}

// lease is the data of the cluster's znode.
type lease struct {
	Layout int
	// Holder is empty if there is none.
	Holder, Process string
	Millis          int64
}

// refusal is a fault that trying again will not mend.
type refusal struct{ error }

func newEnsemble(cfg *conf.Config, secret token.Secret, id string, log *slog.Logger) (store.Place, error) {
	e := &ensemble{
		servers: slices.Clone(keys.ZKAddress.Get(cfg)), timeout: keys.ZKTimeout.Get(cfg), id: id, log: log,
		password: hex.EncodeToString(secret.Lasting("ZooKeeper password")), process: rand.Text(),
	}
	if len(e.servers) == 0 {
		return nil, fmt.Errorf("%s is true, so %s must name the ZooKeeper servers", keys.RMHighAvailability.Name, keys.ZKAddress.Name)
	}
	if e.timeout < minTimeout || e.timeout > time.Hour {
		return nil, cfg.Invalid(keys.ZKTimeout.Name, fmt.Errorf("it must be from %v to an hour", minTimeout))
	}
	var chroot string
	last := len(e.servers) - 1
	e.servers[last], chroot, _ = strings.Cut(e.servers[last], "/")
	e.root = path.Join("/", chroot, keys.ZKParent.Get(cfg), "bobbin-"+url.QueryEscape(keys.RMClusterID.Get(cfg)))

	block, err := aes.NewCipher(secret.Lasting("ZooKeeper records"))
	if err != nil {
		return nil, err
	}
	e.sealer, err = cipher.NewGCMWithRandomNonce(block)
	return e, err
}

func (e *ensemble) acl() []zk.ACL { return zk.DigestACL(zk.PermAll, zkUser, e.password) }

func (e *ensemble) Acquire(ctx context.Context) (store.Store, error) {
	var warned time.Time
	for {
		held, err := e.campaign(ctx)
		if err == nil {
			return held, nil
		}
		if refused, ok := errors.AsType[refusal](err); ok {
			return nil, fmt.Errorf("ZooKeeper's %s: %w", e.root, refused.error)
		}
		if time.Since(warned) > time.Minute && ctx.Err() == nil {
			warned = time.Now()
			e.log.Warn("cannot reach ZooKeeper, and will keep trying", "servers", e.servers, "error", err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

// campaign waits for the lease over one connection, which then belongs to the store.
func (e *ensemble) campaign(ctx context.Context) (*znodes, error) {
	conn, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, conn.Close) // no call takes a context
	var held *znodes
	if err = e.prepare(conn); err == nil {
		held, err = e.awaitLease(conn)
	}
	if errors.Is(err, zk.ErrNoAuth) {
		err = refusal{fmt.Errorf("access is denied: it was made under another secret (another cluster's, or before `bobbin secret reset`), "+
			"or its parent is closed; choose another %s or %s",
			keys.RMClusterID.Name, keys.ZKParent.Name)}
	} else if errors.Is(err, zk.ErrInvalidPath) {
		err = refusal{fmt.Errorf("that is not a znode's path; see %s", keys.ZKParent.Name)}
	}
	if !keep() || err != nil {
		conn.Close()
		return nil, errors.Join(err, ctx.Err())
	}
	held.start()
	return held, nil
}

// prepare signs in, and makes the cluster's znode if there is none.
func (e *ensemble) prepare(conn *zk.Conn) error {
	if err := conn.AddAuth("digest", []byte(zkUser+":"+e.password)); err != nil {
		return err
	}
	// Others may list the parents and add their own clusters. Only their maker may delete.
	shared := append(e.acl(), zk.WorldACL(zk.PermRead|zk.PermCreate)...)
	for end := 1; end <= len(e.root); end++ {
		var err error
		if end == len(e.root) {
			err = ensure(conn, e.root, e.leaseData(""), e.acl())
		} else if e.root[end] == '/' {
			err = ensure(conn, e.root[:end], nil, shared)
		}
		if err != nil {
			return err
		}
	}
	acl, _, err := conn.GetACL(e.root)
	if err == nil && !slices.Equal(acl, e.acl()) {
		return refusal{fmt.Errorf("somebody else made it or can change it; delete it, or choose another %s", keys.RMClusterID.Name)}
	}
	return err
}

func ensure(conn *zk.Conn, path string, data []byte, acl []zk.ACL) error {
	if exists, _, err := conn.Exists(path); exists || err != nil && !errors.Is(err, zk.ErrNoAuth) {
		return err
	}
	if _, err := conn.Create(path, data, 0, acl); !errors.Is(err, zk.ErrNodeExists) {
		return err
	}
	return nil
}

func (e *ensemble) leaseData(holder string) []byte {
	data, _ := json.Marshal(lease{layoutVersion, holder, e.process, e.timeout.Milliseconds()}) // cannot fail
	return data
}

func readLease(data []byte) (l lease, err error) {
	if err := json.Unmarshal(data, &l); err != nil {
		return l, refusal{fmt.Errorf("it holds no lease: %w", err)}
	}
	if l.Layout > layoutVersion {
		return l, refusal{fmt.Errorf("it has layout %d, and this Bobbin reads layout %d: run the newer one that wrote it", l.Layout, layoutVersion)}
	}
	return l, nil
}

func (e *ensemble) awaitLease(conn *zk.Conn) (*znodes, error) {
	for {
		data, stat, changed, err := conn.GetW(e.root)
		if err != nil {
			return nil, err
		}
		current, err := readLease(data)
		if err != nil {
			return nil, err
		}
		if current.Holder != "" && current.Process != e.process {
			select {
			case <-changed: // also when the connection is closed
				continue
			case <-time.After(time.Duration(current.Millis) * time.Millisecond):
			}
		}
		sent := time.Now()
		stat, err = conn.Set(e.root, e.leaseData(e.id), stat.Version)
		if err == nil {
			return &znodes{tenure: newTenure(e, conn, stat.Version, sent), pieces: map[string][]string{}}, nil
		}
		if !errors.Is(err, zk.ErrBadVersion) {
			return nil, err
		}
	}
}
