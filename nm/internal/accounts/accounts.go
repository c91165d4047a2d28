// Package accounts decides as which Unix account each user's containers run, and
// sees that the node's directories are a safe place for them.
package accounts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/account"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/userdir"
)

var (
	minUID = conf.Int64("bobbin.nm.min-uid", 1000,
		"Accounts with a lower uid are system accounts, as root and nobody always are. They run no containers.")
	allowedSystemAccounts = conf.List("bobbin.nm.allowed-system-accounts", nil,
		"The system accounts that may run containers all the same. Whoever runs one as root can read the cluster's secret.")
)

const nobodyUID = 65534

// Policy is what the node's own rights and its settings allow. It is safe for concurrent use.
type Policy struct {
	conf      *conf.Config
	directory *account.Directory
	owner     string
	self      string          // the name of the node's own account
	shared    *account.Rights // of everyone, if all users trust each other
	exposed   error           // why the node's directories are no place for other accounts
}

// New returns the node's policy. The containers of owner, unless that is empty, run as this process does.
func New(ctx context.Context, c *conf.Config, owner string) (*Policy, error) {
	p := &Policy{conf: c, directory: account.NewDirectory(c), owner: owner, self: fmt.Sprint("uid ", os.Geteuid())}
	if self, err := user.Current(); err == nil {
		p.self = self.Username
	}
	switch name := keys.NMSharedAccount.Get(c); {
	case name == "":
	case name == p.self:
		p.shared = new(account.Self())
	case !account.CanSwitch():
		return nil, c.Invalid(keys.NMSharedAccount.Name, fmt.Errorf("the NodeManager runs as %s, and only as root on Linux can it use another account", p.self))
	default:
		found, err := p.directory.Find(ctx, name)
		if err != nil {
			return nil, c.Invalid(keys.NMSharedAccount.Name, err)
		}
		p.shared = &found.Rights
	}
	return p, nil
}

// switches reports whether any container may run as another account than the node's.
func (p *Policy) switches() bool {
	return account.CanSwitch() && (p.shared == nil || !p.shared.IsSelf())
}

// String tells the operator whose containers the node runs.
func (p *Policy) String() string {
	switch {
	case p.shared != nil:
		return "everyone's, as " + keys.NMSharedAccount.Get(p.conf)
	case p.switches():
		return "everyone's, each as its user"
	}
	return "only those of the node's own user"
}

// RightsOf returns the rights with which a user's containers run, or why they do not.
func (p *Policy) RightsOf(ctx context.Context, name string) (account.Rights, error) {
	switch {
	case !filepath.IsLocal(name) || name == "." || strings.ContainsAny(name, "/,\x00"):
		return account.Rights{}, fmt.Errorf("the user's name %q cannot be a directory's", name)
	case name == p.owner:
		return account.Self(), nil
	case p.shared != nil:
		return *p.shared, p.exposed
	case account.CanSwitch():
		return p.ownRights(ctx, name)
	case name != p.self && name != hdfsclient.CurrentUser():
		return account.Rights{}, fmt.Errorf("its NodeManager runs as %s, and so cannot keep %s apart from others: run it as root on Linux, "+
			"or, if all users trust each other, set %s=%[1]s", p.self, name, keys.NMSharedAccount.Name)
	case os.Geteuid() == 0:
		return account.Self(), p.admit(account.Account{Name: p.self, Rights: account.Self()})
	}
	return account.Self(), nil
}

func (p *Policy) ownRights(ctx context.Context, name string) (account.Rights, error) {
	found, err := p.directory.Find(ctx, name)
	if errors.Is(err, account.ErrUnknown) {
		err = fmt.Errorf("it has no Unix account %q: make one on every node, or, if all users trust each other, set %s", name, keys.NMSharedAccount.Name)
	}
	if err == nil {
		err = p.admit(found)
	}
	if err != nil {
		return account.Rights{}, err
	}
	return found.Rights, p.exposed
}

// isSystem reports whether a uid is one that no user's containers get unless it is allowed by name.
func (p *Policy) isSystem(uid uint32) bool {
	return uid == 0 || uid == nobodyUID || int64(uid) < minUID.Get(p.conf)
}

func (p *Policy) admit(candidate account.Account) error {
	if !p.isSystem(candidate.UID) || slices.Contains(allowedSystemAccounts.Get(p.conf), candidate.Name) {
		return nil
	}
	return fmt.Errorf("%s is a system account (uid %d): submit with an ordinary user's token, or add it to %s on the nodes",
		candidate.Name, candidate.UID, allowedSystemAccounts.Name)
}

// Guard makes one of the node's directories, and fails if a user could put
// something else in its place, and so lead root's writes anywhere. An owner
// chose the place and can use it regardless, so then only others are turned away.
func (p *Policy) Guard(dir string) error {
	if !p.switches() {
		return nil
	}
	err := p.secure(dir, true)
	if err != nil {
		err = fmt.Errorf("%s must be under root's control, but %w", dir, err)
	}
	if err != nil && p.owner != "" {
		p.exposed, err = err, nil
	}
	return err
}

// secure works from the top down, so that it makes nothing by way of a directory that it will refuse.
func (p *Policy) secure(path string, last bool) error {
	parent := filepath.Dir(path)
	if parent == path {
		return nil
	}
	if err := p.secure(parent, false); err != nil {
		return err
	}
	if p.owner == "" {
		_ = userdir.MakeShared(path)
	}
	info, err := os.Lstat(path)
	if err != nil {
		return nil // the health report names a failed directory
	}
	const othersWrite = 0o022
	// A disk's mount point often belongs to HDFS's account.
	switch uid, mode := account.OwnerOf(info).UID, info.Mode(); {
	case uid != 0 && (last || uid == nobodyUID || !p.isSystem(uid)):
		return fmt.Errorf("%s belongs to uid %d: choose another directory, or give that one to root", path, uid)
	case mode.IsDir() && mode&othersWrite != 0 && (last || mode&fs.ModeSticky == 0):
		return fmt.Errorf("%s has mode %#o: choose another directory, or run chmod go-w %[1]s", path, mode.Perm())
	case mode&fs.ModeSymlink != 0:
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return fmt.Errorf("the link %s leads nowhere: %w", path, err)
		}
		return p.secure(target, last)
	}
	return nil
}
