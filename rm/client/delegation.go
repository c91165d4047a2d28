package client

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/internal/token"
)

var (
	otherNameNodes = conf.List("mapreduce.job.hdfs-servers", nil,
		"Under Kerberos, further file systems that an application's containers use, such as hdfs://other:8020. It gets a token for each.")
	unrenewed = conf.List("mapreduce.job.hdfs-servers.token-renewal.exclude", nil,
		"The hosts and name services whose tokens the ResourceManager does not renew, as when it cannot reach them.")
	cancelTokens = conf.Bool("mapreduce.job.complete.cancel.delegation.tokens", true,
		"Whether the ResourceManager cancels an application's HDFS tokens when it has ended.")
)

// withdrawTimeout bounds the cancelling of a refused application's tokens, which lapse anyway.
const withdrawTimeout = 2 * time.Second

// delegation is what lets an application's containers use a secured HDFS.
type delegation struct {
	cfg         *Config
	credentials Credentials   // the master's, complete
	fetched     []token.Token // for this application alone
	cancelAtEnd bool
}

// delegate completes the master's credentials with a token for each NameNode that the application uses.
// Those of this process's own token file come first, and outlast the application, since the file does.
func delegate(ctx context.Context, cfg *Config, app Application) (d delegation, err error) {
	d = delegation{cfg: cfg, credentials: app.Master.Credentials, cancelAtEnd: cancelTokens.Get(cfg)}
	if !kerberos.Enabled(cfg) {
		return d, nil
	}
	inherited, err := token.FromEnvironment()
	if err != nil {
		return d, err
	}
	given := d.credentials.WithHDFSTokens(inherited)
	if len(given.Tokens) > len(d.credentials.Tokens) {
		d.cancelAtEnd = false
	}
	d.credentials = given.WithHDFSTokens(Credentials{})
	defer func() {
		for alias, t := range d.credentials.Tokens {
			if _, had := given.Tokens[alias]; !had {
				d.fetched = append(d.fetched, t)
			}
		}
	}()

	files := hdfsclient.New(cfg, hdfsclient.Options{})
	defer files.Close()
	paths, err := pathsOf(app, cfg, files)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = files.AddTokens(ctx, d.credentials, renewerOf(cfg, paths[i], files.User()), paths[i])
	}
	return d, err
}

// pathsOf returns a path on each file system that an application uses.
func pathsOf(app Application, cfg *Config, files *hdfsclient.Client) ([]hdfsclient.Path, error) {
	places := append([]string{"/"}, otherNameNodes.Get(cfg)...)
	for _, file := range app.Master.Files {
		places = append(places, file.URL)
	}
	if logs.Aggregate.Get(cfg) {
		places = append(places, logs.ArchiveRoot.Get(cfg))
	}
	paths := slices.Clone(app.Uses)
	for _, place := range places {
		path, err := files.Resolve(place)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	slices.SortFunc(paths, func(a, b hdfsclient.Path) int { return strings.Compare(a.Authority(), b.Authority()) })
	return slices.CompactFunc(paths, func(a, b hdfsclient.Path) bool { return a.Authority() == b.Authority() }), nil
}

// renewerOf returns who is to renew the token for a path. A ResourceManager with no principal is one that the user runs.
// Either of a pair may renew, since a NameNode keeps only the renewer's short name.
func renewerOf(cfg *Config, path hdfsclient.Path, user string) string {
	if host, _, _ := strings.Cut(path.Authority(), ":"); slices.Contains(unrenewed.Get(cfg), host) {
		return ""
	}
	host, _, _ := net.SplitHostPort(keys.RMAddresses(cfg, keys.RMAddress)[0])
	return cmp.Or(kerberos.ServerPrincipal(kerberos.ResourceManager.Principal.Get(cfg), host), user)
}

// withdraw cancels the tokens that were fetched for an application that will not run.
func (d delegation) withdraw(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, withdrawTimeout)
	defer cancel()
	files := hdfsclient.New(d.cfg, hdfsclient.Options{})
	defer files.Close()
	for _, t := range d.fetched {
		_ = files.CancelToken(ctx, t)
	}
}
