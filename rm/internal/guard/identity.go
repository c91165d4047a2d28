package guard

import (
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/access"
)

// Identity is how a ResourceManager proves itself and checks others. It outlasts a term, and so does its memory of the proofs that it has seen.
type Identity struct {
	Secret token.Secret
	// Login is nil without Kerberos, and acceptor without a principal.
	Login    *kerberos.Login
	acceptor *kerberos.Acceptor
}

// LogIn returns the identity of the ResourceManager with an id.
// One with no principal, as in an embedded cluster, renews tokens with the ticket of the user who runs it.
func LogIn(c *conf.Config, secret token.Secret, id string) (self Identity, err error) {
	self.Secret = secret
	if !kerberos.ResourceManager.IsSet(c) {
		if kerberos.Enabled(c) {
			self.Login = kerberos.UserLogin(c)
		}
		return self, nil
	}
	if id != "" {
		c = keys.OfRM(c, id)
	}
	host, _, _ := net.SplitHostPort(keys.RMAddress.Get(c)) // binding it will tell of a fault
	if self.Login, err = kerberos.ResourceManager.Login(c, host); err != nil {
		return self, err
	}
	if trustClaimedUsers.Get(c) {
		return self, c.Invalid(trustClaimedUsers.Name, errors.New("it would let anyone past Kerberos"))
	}
	self.acceptor, err = self.Login.Acceptor()
	return self, err
}

// Negotiator returns the HTTP port's way to take Kerberos, or nil. It trades a ticket for a token that
// ends with it or after a time, so the rest of the port, and a browser's session, need know only tokens.
func (i Identity) Negotiator(lifetime time.Duration) func([]byte) (string, []byte, error) {
	if i.acceptor == nil {
		return nil
	}
	return func(proof []byte) (bearer string, reply []byte, err error) {
		caller, ticketEnd, reply, err := i.acceptor.Negotiate(proof)
		if err == nil {
			err = access.CheckName(caller.User)
		}
		if err != nil {
			return "", nil, err
		}
		now := time.Now()
		claims := token.User{Name: caller.User, Principal: caller.Principal, Issued: now, Expires: now.Add(min(lifetime, ticketEnd.Sub(now)))}
		return i.Secret.Issue(claims).Bearer(), reply, nil
	}
}

// NodePort says whom the port of nodes and operators admits: whoever has the secret.
func (i Identity) NodePort(log *slog.Logger) thriftrpc.ServerOptions {
	keys := i.Secret.Keys(nodeapi.KeyPurpose)
	return thriftrpc.ServerOptions{Keys: func(string) [][]byte { return keys() }, Log: log}
}
