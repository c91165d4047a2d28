package localize

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
)

// fetch copies a resource into out, and returns the copy's name there.
func (c *Cache) fetch(ctx context.Context, r Resource, user User, out *target) (name string, err error) {
	client := hdfsclient.New(c.conf, hdfsclient.Options{User: user.Name, Credentials: &user.Credentials, Host: c.host, Patient: true})
	defer client.Close()
	var files origin = clientOrigin{client}
	if r.Source.IsLocal() && !user.Rights.IsSelf() {
		files = localOrigin{user.Rights}
	}
	info, err := files.Stat(ctx, r.Source)
	if err != nil {
		return "", err
	}
	if info.ModTime.UnixMilli() != r.ModTime {
		return "", fmt.Errorf("it has changed since the application named it: its modification time is %s, not %s",
			formatTime(info.ModTime), formatTime(time.UnixMilli(r.ModTime)))
	}
	d := download{files, r, out, !c.SkipHashes}
	if r.Public {
		if err := d.checkAncestors(ctx); err != nil {
			return "", err
		}
	}
	if info.IsDir {
		d.resource.Kind = File // archives inside it stay packed
	}
	name = r.Source.Base()
	if err := d.copy(ctx, info, name); err != nil || !r.Public {
		return name, err
	}
	return name, out.openToAll()
}

func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

type download struct {
	files    origin
	resource Resource
	out      *target
	verifies bool
}

// stagedBinary matches the path of a program that a client has staged under its SHA-256.
var stagedBinary = regexp.MustCompile(`/\.bobbin/binaries/([0-9a-f]{64})/[^/]+$`)

// The rights that everyone must have to a public resource.
const (
	othersRead   fs.FileMode = 0o004
	othersSearch fs.FileMode = 0o001
)

func (d download) copy(ctx context.Context, info hdfsclient.FileInfo, name string) error {
	if info.IsDir {
		return d.copyDir(ctx, info, name)
	}
	if err := d.checkPublic(info, othersRead); err != nil {
		return err
	}
	content, err := d.files.Open(ctx, info.Path)
	if err != nil {
		return err
	}
	defer content.Close()
	staged := stagedBinary.FindStringSubmatch(info.Path.Path())
	if staged == nil || !d.verifies || d.resource.Kind != File {
		return d.out.store(ctx, d.resource, name, content)
	}
	hash := sha256.New()
	if err := d.out.write(name, io.TeeReader(content, hash)); err != nil {
		return err
	}
	if found := hex.EncodeToString(hash.Sum(nil)); found != staged[1] {
		return fmt.Errorf("it is not the program that was staged, as its SHA-256 is %s: remove it, and submit again", found)
	}
	return nil
}

func (d download) copyDir(ctx context.Context, info hdfsclient.FileInfo, name string) error {
	if err := d.checkPublic(info, othersRead|othersSearch); err != nil {
		return err
	}
	if err := d.out.mkdir(name); err != nil {
		return err
	}
	children, err := d.files.List(ctx, info.Path)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := d.copy(ctx, child, filepath.Join(name, child.Path.Base())); err != nil {
			return err
		}
	}
	return nil
}

func (d download) checkAncestors(ctx context.Context) error {
	for path := d.resource.Source; path.Path() != "/"; {
		path = path.Dir()
		info, err := d.files.Stat(ctx, path)
		if err != nil {
			return err
		}
		if err := d.checkPublic(info, othersSearch); err != nil {
			return err
		}
	}
	return nil
}

func (d download) checkPublic(info hdfsclient.FileInfo, rights fs.FileMode) error {
	if d.resource.Public && info.Mode&rights != rights {
		return fmt.Errorf("it was declared public, but %s has mode %#o", info.Path, info.Mode.Perm())
	}
	return nil
}
