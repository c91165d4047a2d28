package hdfsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
)

// fileSystem is what HDFS and the local disk each provide. Its errors do not
// name the path; the Client adds that.
type fileSystem interface {
	stat(ctx context.Context, p Path) (FileInfo, error)
	list(ctx context.Context, p Path, located bool) ([]FileInfo, error)
	blocks(ctx context.Context, p Path) ([]Block, error)
	open(ctx context.Context, p Path, offset, length int64) (src source, size int64, err error)
	create(ctx context.Context, p Path, opts CreateOptions, parents bool) (sink, error)
	mkdirs(ctx context.Context, p Path, mode fs.FileMode, parents bool) error
	rename(ctx context.Context, from, to Path, how renaming) error
	remove(ctx context.Context, p Path, recursive bool) error
	chmod(ctx context.Context, p Path, mode fs.FileMode) error
	setTimes(ctx context.Context, p Path, modified, accessed time.Time) error
	chown(ctx context.Context, p Path, owner, group string) error
	usage(ctx context.Context, p Path) (Usage, error)
	// trashRoot returns the user's trash, and whether the file system itself asks that it be used.
	trashRoot(ctx context.Context, p Path, user string) (root Path, inUse bool, err error)
	close()
}

// Options configures a [Client].
type Options struct {
	// User is who the client is on HDFS. The default is [CurrentUser], or under Kerberos the user of its tokens or
	// its login. A login of another user acts as this one's proxy, if HDFS lets it. A token is its owner's regardless.
	User string
	// Credentials, if not nil, holds the delegation tokens with which alone the client authenticates.
	Credentials *token.Credentials
	// Login, if not nil, is a daemon's. With neither, a client under Kerberos uses the process's token for
	// a NameNode ($HADOOP_TOKEN_FILE_LOCATION), or else its user's ticket.
	Login *kerberos.Login
	// Host is this machine's name as its DataNode gives it. Replicas there are
	// read first. The default is the machine's host name.
	Host string
	// Patient makes the client wait even for a NameNode that has never answered
	// it. Set it where the address is known to be good, as in a running job.
	Patient bool
	// Anchor is a directory that the client never makes as a parent. So once another
	// process has removed it, nothing that this one still writes can bring it back.
	Anchor Path
	// NoLinksIn is a local directory beneath which no link is followed to stat, list or open a file.
	// It is for a daemon that reads there with its own rights, on behalf of users who can write there.
	NoLinksIn Path
	// KnownIssuersOnly keeps [Client.RenewToken] and [Client.CancelToken] to the addresses that the configuration
	// gives. Set it for other users' tokens: whoever wrote an address in one may be listening at it, to pass the
	// client's ticket on to a NameNode and be taken for the client.
	KnownIssuersOnly bool
}

// Client acts on files as one user. It is safe for concurrent use, and
// connects to a NameNode when it first needs to.
type Client struct {
	conf *conf.Config
	opts Options
	// identity and user are found when first needed, since that reads files.
	identity func() (identity, error)
	user     func() string

	mu       sync.Mutex
	services map[string]fileSystem // by authority; nil once closed
}

// New returns a client that takes its settings from c.
func New(c *conf.Config, opts Options) *Client {
	if opts.Host == "" {
		opts.Host, _ = os.Hostname() // Without a name, no replica is preferred.
	}
	client := &Client{conf: c, opts: opts, services: map[string]fileSystem{}}
	client.identity = sync.OnceValues(func() (identity, error) { return ownIdentity(c, opts) })
	client.user = sync.OnceValue(func() string {
		id, _ := client.identity() // The first call to HDFS reports the error.
		return id.user()
	})
	return client
}

// CurrentUser returns HADOOP_USER_NAME, or else the name of the process's user.
func CurrentUser() string {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return strconv.Itoa(os.Getuid())
}

// User returns who the client is on HDFS.
func (c *Client) User() string { return c.user() }

// Close drops the client's connections. It may be called more than once.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, service := range c.services {
		service.close()
	}
	c.services = nil
	return nil
}

// Resolve qualifies a path that a person typed. One with no scheme belongs to
// fs.defaultFS. A relative one starts at /user/NAME on HDFS, and at the working
// directory on the local disk.
func (c *Client) Resolve(text string) (Path, error) {
	if text == "" {
		return Path{}, errors.New("a path is empty")
	}
	p, def := splitURI(text), c.defaultFS()
	switch {
	case p.scheme == "":
		if err := def.check(); err != nil {
			return Path{}, c.conf.Invalid(keys.DefaultFS.Name, err)
		}
		if def.IsLocal() {
			return LocalPath(text), nil
		}
		if !path.IsAbs(text) {
			text = path.Join("/user", c.User(), text)
		}
		return Path{def.scheme, def.authority, path.Clean(text)}, nil
	case p.scheme == def.scheme && (p.authority == "" || withPort(p.authority) == withPort(def.authority)):
		p.authority = def.authority
	}
	if err := p.check(); err != nil {
		return Path{}, fmt.Errorf("path %q: %w", text, err)
	}
	return p, nil
}

// defaultFS also reads Hadoop 1's spellings: "local" and a bare HOST:PORT.
func (c *Client) defaultFS() Path {
	uri := cmp.Or(keys.DefaultFS.Get(c.conf), "local")
	switch {
	case uri == "local":
		return LocalPath("/")
	case !strings.Contains(uri, "/"):
		return Path{hdfsScheme, uri, "/"}
	}
	return splitURI(uri)
}

func (c *Client) fileSystem(ctx context.Context, p Path) (fileSystem, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if p.IsLocal() {
		if root := c.opts.NoLinksIn; root.IsLocal() && p != root && strings.HasPrefix(p.path, strings.TrimSuffix(root.path, "/")+"/") {
			return linklessDisk{root: root}, nil
		}
		return localDisk{}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.services == nil {
		return nil, fs.ErrClosed
	}
	service, ok := c.services[withPort(p.authority)]
	if !ok {
		id, err := c.identity()
		if err != nil {
			return nil, err
		}
		if service, err = newHDFS(ctx, c.conf, p.authority, id, c.opts); err != nil {
			return nil, err
		}
		c.services[withPort(p.authority)] = service
	}
	return service, nil
}

// do runs f on p's file system, and adds op and p to any error.
func (c *Client) do(ctx context.Context, op string, p Path, f func(fileSystem) error) error {
	fsys, err := c.fileSystem(ctx, p)
	if err = cmp.Or(err, ctx.Err()); err == nil {
		err = f(fsys)
	}
	return pathError(op, p, err)
}
