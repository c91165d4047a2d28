// Package guard knows who a caller is and what it may do, signs the tokens of masters and
// containers, and keeps the audit log. Every port asks it, so that each rule is written once.
package guard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/access"
	"github.com/bobbin/bobbin/rm/internal/audit"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/queues"
	"github.com/bobbin/bobbin/rm/internal/registry"
)

var (
	adminACL = conf.Verbatim("yarn.admin.acl", "${user.name}",
		"Who may see, kill or move anyone's application: users, a space, and groups, each separated by commas. A * names nobody.")
	viewersACL = conf.Verbatim("bobbin.rm.viewers", "",
		"Who else may see every application and its logs, written as yarn.admin.acl is; or * for all users.")
	trustClaimedUsers = conf.Bool("bobbin.rm.trust-claimed-users", false,
		"Whether a client with no token is whoever it claims to be, as in Hadoop's simple mode. Anyone who can reach the port can then run commands as any user.")
)

const howToGetToken = "an administrator makes a token with `bobbin token create --user NAME --out FILE`; set " + token.FileVariable + " to that file"

// ErrDenied is in the chain of each error that an application's or a token's access rules cause.
var ErrDenied = ipc.Errorf(ipc.AccessControl, "access denied")

// Caller is who has made a request.
type Caller struct {
	User  string
	Admin bool
	// Principal is that of the caller's Kerberos ticket, if it has used one. Several may map to one user.
	Principal string
	// From is where the request came from, as host:port.
	From string
}

// Guard is that of one term. It is safe for concurrent use.
type Guard struct {
	Identity
	Issuer Issuer
	Tokens *registry.Registry
	Users  *access.Directory

	state           *monitor.Monitor
	trail           *audit.Log
	log             *slog.Logger
	admins, viewers access.List
	trustsClaims    bool
}

// New follows the monitor's Restore.
func New(c *conf.Config, self Identity, state *monitor.Monitor, log *slog.Logger) (*Guard, error) {
	tokens, err := registry.Open(c, state)
	if err != nil {
		return nil, err
	}
	trail, err := audit.Open(c, log)
	if err != nil {
		return nil, err
	}
	g := &Guard{
		Identity: self, Issuer: Issuer{secret: self.Secret, policy: ipc.PolicyOf(c)}, Tokens: tokens, Users: access.NewDirectory(c),
		state: state, trail: trail, log: log,
		admins: access.Parse(adminACL.Get(c)), viewers: access.Parse(viewersACL.Get(c)), trustsClaims: trustClaimedUsers.Get(c),
	}
	state.Prepare(func(c *core.Core) { g.Issuer.ClusterTime = c.ClusterTime() })
	if g.admins.IsEveryone() {
		log.Warn("a * makes nobody an administrator: name users or groups", "key", adminACL.Name, "origin", c.Origin(adminACL.Name))
	}
	if g.trustsClaims {
		log.Warn("anyone who can reach the clients' port can run commands as any user", "key", trustClaimedUsers.Name)
	}
	return g, nil
}

// ClientPort says whom the clients' port admits.
func (g *Guard) ClientPort() ipc.ServerOptions {
	options := ipc.ServerOptions{
		Auth: token.Accept(g.Secret, g.Tokens.Check), Protection: g.Issuer.policy.Protection, TrustClaimedUser: g.trustsClaims,
		Refusal: "you need a valid token: " + howToGetToken, Refused: g.refused("clients"), Log: g.log,
	}
	if g.acceptor != nil {
		options.Auth = append(options.Auth, g.acceptor)
		options.Refusal = "this ResourceManager takes a token, or a ticket from kinit if hadoop.security.authentication is kerberos"
	}
	return options
}

// MasterPort says whom the masters' port admits.
func (g *Guard) MasterPort() ipc.ServerOptions {
	return ipc.ServerOptions{
		Auth: token.Accept[token.AMRM](g.Secret, nil), Protection: g.Issuer.policy.Protection,
		Refusal: "this port is for masters, which get their token from the ResourceManager that starts them", Refused: g.refused("masters"), Log: g.log,
	}
}

// NodePort is the identity's, with refusals in the audit log.
func (g *Guard) NodePort() thriftrpc.ServerOptions {
	options := g.Identity.NodePort(g.log)
	options.Refused = g.refused("nodes")
	return options
}

// Caller returns who made a call on the clients' port, if that user's token still holds.
func (g *Guard) Caller(ctx context.Context) (Caller, error) {
	peer := ipc.Caller(ctx)
	if err := errors.Join(peer.Holds(), access.CheckName(peer.User)); err != nil {
		g.refused("clients")(peer.Address, err)
		return Caller{}, ipc.Errorf(ipc.InvalidToken, "%v; %s", err, howToGetToken)
	}
	return g.identify(ctx, peer.User, peer.Principal, peer.Address.String()), nil
}

// Bearer returns who holds a token that came as text, as over HTTP.
func (g *Guard) Bearer(ctx context.Context, bearer, from string) (Caller, error) {
	claims, err := token.VerifyBearer(g.Secret, bearer)
	if err == nil {
		err = g.Tokens.Check(claims)
	}
	if err != nil {
		return Caller{}, fmt.Errorf("%w; %s", err, howToGetToken)
	}
	return g.identify(ctx, claims.Name, claims.Principal, from), nil
}

func (g *Guard) identify(ctx context.Context, name, principal, from string) Caller {
	user := access.User{Name: name}
	if g.admins.HasGroups() {
		user = g.withGroups(ctx, name)
	}
	return Caller{User: name, Admin: g.admins.Names(user), Principal: principal, From: from}
}

// withGroups gives no groups if they cannot be found. Lists only ever allow, so that is safe.
func (g *Guard) withGroups(ctx context.Context, name string) access.User {
	user, err := g.Users.Find(ctx, name)
	if err != nil {
		g.log.Warn("a user is taken to have no groups", "error", err)
		return access.User{Name: name}
	}
	return user
}

// refused returns the function that records the connections that a port turns away.
func (g *Guard) refused(port string) func(net.Addr, error) {
	return func(from net.Addr, reason error) {
		g.trail.Record(audit.Event{Action: "authenticate", From: from.String(), Target: port, Outcome: audit.Denied, Reason: reason.Error()})
	}
}

// AuditRequest records what the HTTP port refuses by itself, and administrators' requests.
func (g *Guard) AuditRequest(c httpd.Caller, route string, refusal error) {
	event := audit.Event{Action: "request", User: c.User, Principal: c.Principal, From: c.From, Target: route, Outcome: audit.Done}
	if refusal != nil {
		event.Outcome, event.Reason = audit.Denied, refusal.Error()
	}
	g.trail.Record(event)
}

// Audit records what a caller has tried, and how it went. Details are names and values in turn.
func (g *Guard) Audit(c Caller, action, target string, err error, details ...string) {
	event := audit.Event{Action: action, User: c.User, Principal: c.Principal, From: c.From, Target: target, Outcome: audit.Done, Details: details}
	if err != nil {
		event.Outcome, event.Reason = audit.Failed, err.Error()
	}
	if errors.Is(err, ErrDenied) || errors.Is(err, queues.ErrNotAllowed) {
		event.Outcome = audit.Denied
	}
	g.trail.Record(event)
}
