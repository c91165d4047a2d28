package kerberos

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
)

// Login is one principal's way to get tickets. It is safe for concurrent use.
type Login struct {
	conf    *conf.Config
	profile func() (*profile, error)
	// keytab is empty if the ticket cache is used. Otherwise pattern and host say whose keys in it count.
	keytab, pattern, host string

	mu      sync.Mutex
	self    principal              // once it is known, it never changes
	tickets map[principal][]ticket // by server: as many as have been borrowed at once
}

func newLogin(c *conf.Config, keytab, pattern, host string) *Login {
	return &Login{conf: c, profile: sync.OnceValues(loadProfile), keytab: keytab, pattern: pattern, host: host, tickets: map[principal][]ticket{}}
}

// UserLogin returns a client's login: from bobbin.kerberos.keytab if that is set, and else from the ticket cache. It does no I/O.
func UserLogin(c *conf.Config) *Login {
	return newLogin(c, UserKeytab.Get(c), UserPrincipal.Get(c), "")
}

// IsSet reports whether Kerberos is on, and the daemon has a principal.
func (d Daemon) IsSet(c *conf.Config) bool { return Enabled(c) && d.Principal.Get(c) != "" }

// Login returns the login of the daemon on a host, or nil unless [Daemon.IsSet].
// It checks the keytab, and leaves the KDC until a ticket is needed.
func (d Daemon) Login(c *conf.Config, host string) (*Login, error) {
	if !d.IsSet(c) {
		return nil, nil
	}
	l := newLogin(c, cmp.Or(d.Keytab.Get(c), systemKeytab), d.Principal.Get(c), host)
	if _, err := l.Principal(); err != nil {
		return nil, err
	}
	return l, nil
}

// Principal returns who is logged in.
func (l *Login) Principal() (string, error) {
	who, _, err := l.identity()
	if err != nil {
		return "", err
	}
	return who.String(), nil
}

// User returns the user that the principal maps to.
func (l *Login) User() (string, error) {
	who, p, err := l.identity()
	if err != nil {
		return "", err
	}
	r, err := readRules(l.conf, p.defaultRealm())
	if err != nil {
		return "", err
	}
	return r.user(who)
}

// Check has the KDC confirm the login, and returns when the ticket that it rests on ends.
func (l *Login) Check(ctx context.Context) (time.Time, error) {
	who, _, err := l.identity()
	if err != nil {
		return time.Time{}, err
	}
	t, err := l.fetch(ctx, ticketGranter(who.realm, who.realm))
	return t.end, err
}

func (l *Login) identity() (principal, *profile, error) {
	p, err := l.profile()
	if err != nil {
		return principal{}, nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.self != principal{}:
	case l.keytab != "":
		l.self, err = l.findInKeytab(p)
	default:
		var cached ticket
		cached, err = p.readCache()
		l.self = cached.client
	}
	return l.self, p, err
}

func (l *Login) findInKeytab(p *profile) (principal, error) {
	ring, err := readKeytab(l.keytab)
	if err != nil {
		return principal{}, err
	}
	held := ring.principals()
	if l.pattern == "" && len(held) != 1 {
		return principal{}, fault(BadKeytab, "name one in "+UserPrincipal.Name, "%s holds %d principals: %v", l.keytab, len(held), held)
	}
	pattern := l.pattern
	if pattern == "" {
		pattern = held[0].String()
	}
	who := parsePrincipal(ServerPrincipal(pattern, l.host), p.defaultRealm())
	for name := range serverPrincipals(context.Background(), pattern, l.host) {
		if candidate := parsePrincipal(name, p.defaultRealm()); slices.Contains(held, candidate) {
			who = candidate
			break
		}
	}
	if _, err := ring.aesKeys(who); err != nil {
		return principal{}, err
	}
	return who, nil
}

// borrow returns a ticket for a server. The borrower gives it back once the server has taken it,
// so one that a server refuses, such as for a key that it has replaced, is not tried again.
func (l *Login) borrow(ctx context.Context, server principal) (ticket, error) {
	l.mu.Lock()
	var kept ticket
	if spare := l.tickets[server]; len(spare) > 0 {
		kept, l.tickets[server] = spare[len(spare)-1], spare[:len(spare)-1]
	}
	l.mu.Unlock()
	if kept.isFresh() {
		return kept, nil
	}
	t, err := l.fetch(ctx, server)
	if err != nil && time.Now().Before(kept.end) {
		return kept, nil
	}
	return t, err
}

func (l *Login) giveBack(t ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tickets[t.server] = append(l.tickets[t.server], t)
}

// fetch gets a new ticket from the KDC.
func (l *Login) fetch(ctx context.Context, server principal) (ticket, error) {
	who, p, err := l.identity()
	if err != nil {
		return ticket{}, err
	}
	granting, err := l.grantingTicket(ctx, who, p)
	if err != nil {
		return ticket{}, err
	}
	return p.ticketFor(ctx, granting, server)
}

func (l *Login) grantingTicket(ctx context.Context, who principal, p *profile) (ticket, error) {
	if l.keytab != "" {
		keys, err := keysOf(l.keytab, who)
		if err != nil {
			return ticket{}, err
		}
		return p.logIn(ctx, who, keys)
	}
	cached, err := p.readCache()
	if err != nil {
		return ticket{}, err
	}
	if cached.client != who {
		return ticket{}, fault(NoTicket, runKinit+" "+who.String(), "this program began as %s, and the cache now holds the ticket of %s", who, cached.client)
	}
	return cached, checkCached(cached)
}
