package rm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/access"
	"github.com/bobbin/bobbin/rm/internal/audit"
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
	// From is where the request came from, as host:port.
	From string
}

// guard knows who a caller is and what it may do, and keeps the audit log.
// Every port asks it, so that each rule is written once.
type guard struct {
	secret   token.Secret
	acceptor *kerberos.Acceptor // nil without Kerberos
	policy   ipc.Policy
	state    *monitor
	tokens   *registry.Registry
	trail    *audit.Log
	log      *slog.Logger

	users           *access.Directory
	admins, viewers access.List
	trustsClaims    bool
}

func newGuard(opts Options, state *monitor) (*guard, error) {
	c, log := opts.Conf, opts.Log
	tokens, err := registry.Open(c, tokenStore{state})
	if err != nil {
		return nil, err
	}
	trail, err := audit.Open(c, log)
	if err != nil {
		return nil, err
	}
	g := &guard{
		secret: opts.Secret, acceptor: opts.acceptor, policy: ipc.PolicyOf(c),
		state: state, tokens: tokens, trail: trail, log: log, users: access.NewDirectory(c),
		admins: access.Parse(adminACL.Get(c)), viewers: access.Parse(viewersACL.Get(c)), trustsClaims: trustClaimedUsers.Get(c),
	}
	if g.admins.IsEveryone() {
		log.Warn("a * makes nobody an administrator: name users or groups", "key", adminACL.Name, "origin", c.Origin(adminACL.Name))
	}
	if g.trustsClaims {
		log.Warn("anyone who can reach the clients' port can run commands as any user", "key", trustClaimedUsers.Name)
	}
	return g, nil
}

// clientPort says whom the clients' port admits.
func (g *guard) clientPort() ipc.ServerOptions {
	options := ipc.ServerOptions{
		Auth: token.Accept(g.secret, g.tokens.Check), Protection: g.policy.Protection, TrustClaimedUser: g.trustsClaims,
		Refusal: "you need a valid token: " + howToGetToken, Refused: g.refused("clients"), Log: g.log,
	}
	if g.acceptor != nil {
		options.Auth = append(options.Auth, g.acceptor)
		options.Refusal = "this ResourceManager takes a token, or a ticket from kinit if hadoop.security.authentication is kerberos"
	}
	return options
}

// nodePort says whom the port of nodes and operators admits: whoever has the secret.
func (g *guard) nodePort() thriftrpc.ServerOptions {
	keys := g.secret.Keys(nodeapi.KeyPurpose)
	return thriftrpc.ServerOptions{Keys: func(string) [][]byte { return keys() }, Refused: g.refused("nodes"), Log: g.log}
}

// caller returns who made a call on the clients' port, if that user's token still holds.
func (g *guard) caller(ctx context.Context) (Caller, error) {
	peer := ipc.Caller(ctx)
	if err := errors.Join(peer.Holds(), access.CheckName(peer.User)); err != nil {
		g.refused("clients")(peer.Address, err)
		return Caller{}, ipc.Errorf(ipc.InvalidToken, "%v; %s", err, howToGetToken)
	}
	return g.identify(ctx, peer.User, peer.Address.String()), nil
}

// bearer returns who holds a token that came as text, as over HTTP.
func (g *guard) bearer(ctx context.Context, bearer, from string) (Caller, error) {
	claims, err := token.VerifyBearer(g.secret, bearer)
	if err == nil {
		err = g.tokens.Check(claims)
	}
	if err != nil {
		return Caller{}, fmt.Errorf("%w; %s", err, howToGetToken)
	}
	return g.identify(ctx, claims.Name, from), nil
}

func (g *guard) identify(ctx context.Context, name, from string) Caller {
	user := access.User{Name: name}
	if g.admins.HasGroups() {
		user = g.withGroups(ctx, name)
	}
	return Caller{User: name, Admin: g.admins.Names(user), From: from}
}

// withGroups gives no groups if they cannot be found. Lists only ever allow, so that is safe.
func (g *guard) withGroups(ctx context.Context, name string) access.User {
	user, err := g.users.Find(ctx, name)
	if err != nil {
		g.log.Warn("a user is taken to have no groups", "error", err)
		return access.User{Name: name}
	}
	return user
}

// refused returns the function that records the connections that a port turns away.
func (g *guard) refused(port string) func(net.Addr, error) {
	return func(from net.Addr, reason error) {
		g.trail.Record(audit.Event{Action: "authenticate", From: from.String(), Target: port, Outcome: audit.Denied, Reason: reason.Error()})
	}
}

// auditRequest records what the HTTP port refuses by itself, and administrators' requests.
func (g *guard) auditRequest(c httpd.Caller, route string, refusal error) {
	event := audit.Event{Action: "request", User: c.User, From: c.From, Target: route, Outcome: audit.Done}
	if refusal != nil {
		event.Outcome, event.Reason = audit.Denied, refusal.Error()
	}
	g.trail.Record(event)
}

// audit records what a caller has tried, and how it went. Details are names and values in turn.
func (g *guard) audit(c Caller, action, target string, err error, details ...string) {
	event := audit.Event{Action: action, User: c.User, From: c.From, Target: target, Outcome: audit.Done, Details: details}
	if err != nil {
		event.Outcome, event.Reason = audit.Failed, err.Error()
	}
	if errors.Is(err, ErrDenied) || errors.Is(err, queues.ErrNotAllowed) {
		event.Outcome = audit.Denied
	}
	g.trail.Record(event)
}
