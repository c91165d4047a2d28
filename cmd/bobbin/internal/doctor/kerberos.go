package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
)

// shortLife is too little of a ticket for a client to follow a job to its end.
const shortLife = 10 * time.Minute

// checkLogin reports whether the user can get tickets. Whether the KDC knows each server shows when that is called.
func (f *Findings) checkLogin(ctx context.Context, cfg *conf.Config) bool {
	c, login := f.check("Kerberos"), kerberos.UserLogin(cfg)
	end, err := login.Check(ctx)
	if err != nil {
		c.fail("", err)
		return false
	}
	principal, _ := login.Principal() // Check has found it
	user, err := login.User()
	if err != nil {
		c.fail("", err)
		return false
	}
	if left := time.Until(end); left < shortLife && kerberos.UserKeytab.Get(cfg) == "" {
		c.add(Warning, "run kinit", "the ticket of %s ends in %v", principal, left.Round(time.Second))
	}
	c.otherwise("%s is the user %s, with a ticket until %s", principal, user, end.Local().Format(time.DateTime))
	return true
}

// checkKeytabs logs in from each keytab of a ResourceManager on this machine that this user can read.
func (f *Findings) checkKeytabs(ctx context.Context, cfg *conf.Config) {
	c := f.check("keytabs")
	var good []string
	try := func(path string, login *kerberos.Login, err error) {
		file, openErr := os.Open(path)
		if openErr != nil {
			return
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode()&0o004 != 0 {
			c.add(Warning, "run chmod o-r on it", "every user of this machine can read %s, and so become its principals", path)
		}
		if err == nil {
			_, err = login.Check(ctx)
		}
		if err != nil {
			c.fail("", err)
			return
		}
		principal, _ := login.Principal() // Check has found it
		good = append(good, principal)
	}

	for _, own := range localManagers(cfg) {
		host, _, _ := net.SplitHostPort(keys.RMAddress.Get(own))
		if login, err := kerberos.ResourceManager.Login(own, host); login != nil || err != nil {
			try(kerberos.ResourceManager.Keytab.Get(own), login, err)
			host, _, _ = net.SplitHostPort(keys.RMWebAddress.Get(own))
			try(kerberos.WebKeytab(own), kerberos.WebLogin(own, host), nil)
		}
	}
	if len(good) == 0 {
		c.otherwise("none is checked: to check a ResourceManager's, run this on its machine, as its user")
	} else {
		c.otherwise("the KDC takes the keys of %s", some(slices.Compact(slices.Sorted(slices.Values(good)))))
	}
}

// localManagers returns the configuration of each ResourceManager whose address is on this machine.
func localManagers(cfg *conf.Config) (local []*conf.Config) {
	if !keys.NamesRM(cfg) {
		return nil
	}
	all := []*conf.Config{cfg}
	if ids := keys.RMIDs(cfg); ids != nil {
		all = nil
		for _, id := range ids {
			all = append(all, keys.OfRM(cfg, id))
		}
	}
	for _, own := range all {
		host, _, _ := net.SplitHostPort(keys.RMAddress.Get(own))
		if listener, err := net.Listen("tcp", net.JoinHostPort(host, "0")); err == nil && listener.Close() == nil {
			local = append(local, own)
		}
	}
	return local
}

// fail adds a fault. One that Kerberos causes knows its own fix.
func (c *check) fail(fix string, err error) {
	text := err.Error()
	if cause, ok := errors.AsType[*kerberos.Error](err); ok {
		fix, text = cause.Remedy, strings.Replace(text, cause.Error(), fmt.Sprintf("%s: %s", cause.Cause, cause.Problem), 1)
	}
	c.add(Fault, fix, "%s", text)
}
