package nm

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/internal/userdir"
	"github.com/bobbin/bobbin/nm/internal/localize"
)

// parallelDownloads bounds the files that one container fetches at a time.
const parallelDownloads = 8

// localize is the step of a launch that leases each file and links it into the working directory.
func (l *launch) localize() error {
	start := time.Now()
	credentials, _ := token.ParseCredentials(l.spec.GetTokens()) // if they are damaged, a secured HDFS refuses the download
	user := localize.User{Name: l.User, Credentials: credentials, Rights: l.rights}
	wanted := l.spec.GetLocalResources()
	l.leases = make([]*localize.Lease, len(wanted))
	group, ctx := errgroup.WithContext(l.Life)
	group.SetLimit(parallelDownloads)
	for i, file := range wanted {
		group.Go(func() error {
			resource, err := l.resource(file.GetValue())
			if err != nil {
				return err
			}
			l.leases[i], err = l.node.cache.Get(ctx, resource, user)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	l.localizing = time.Since(start)
	// Within the root, a link cannot be made by way of an earlier link.
	return l.inWorkDir(func(workDir *os.Root) error {
		for i, file := range wanted {
			if err := linkFile(workDir, file.GetKey(), l.leases[i].Path); err != nil {
				return fmt.Errorf("link %q: %w", file.GetKey(), err)
			}
		}
		return nil
	})
}

func (l *launch) releaseFiles() {
	for _, lease := range l.leases {
		if lease != nil {
			lease.Release()
		}
	}
}

func (l *launch) resource(file *yarnpb.LocalResource) (localize.Resource, error) {
	source, err := hdfsclient.ParsePath(pathText(file.GetResource()))
	r := localize.Resource{Source: source, ModTime: file.GetTimestamp()}
	switch file.GetType() {
	case yarnpb.LocalResourceType_FILE:
		r.Kind = localize.File
	case yarnpb.LocalResourceType_ARCHIVE:
		r.Kind = localize.Archive
	case yarnpb.LocalResourceType_PATTERN:
		r.Kind, r.Pattern = localize.Pattern, file.GetPattern()
	}
	switch file.GetVisibility() {
	case yarnpb.LocalResourceVisibility_PUBLIC:
		r.Scope, r.Public = fileCache, true
	case yarnpb.LocalResourceVisibility_PRIVATE:
		r.Scope = filepath.Join(userDirOf(l.App), fileCache)
	case yarnpb.LocalResourceVisibility_APPLICATION:
		r.Scope = cacheDirOf(l.App)
	}
	return r, err
}

// pathText spells a URL as Hadoop spells paths, with no percent-encoding.
func pathText(url *yarnpb.URL) string {
	authority := url.GetHost()
	if url.GetPort() > 0 {
		authority = net.JoinHostPort(strings.Trim(authority, "[]"), strconv.Itoa(int(url.GetPort())))
	}
	return url.GetScheme() + "://" + authority + url.GetFile()
}

// linkFile makes name point to path. A name that ends in /* links each entry of that directory instead.
func linkFile(workDir *os.Root, name, path string) error {
	if name = filepath.Clean(name); filepath.Base(name) != "*" {
		if err := workDir.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			return err
		}
		return symlink(workDir, name, path)
	}
	entries, err := userdir.ReadDir(filepath.Split(path))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := symlink(workDir, entry.Name(), filepath.Join(path, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func symlink(workDir *os.Root, name, path string) error {
	if slices.Contains([]string{scriptFile, tokensFile}, name) {
		return fmt.Errorf("the node needs the name %s for a file of its own", name)
	}
	_ = workDir.Remove(name) // of two links with one name the later wins, as with ln -f
	return workDir.Symlink(path, name)
}
