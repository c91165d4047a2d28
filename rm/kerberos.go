package rm

import (
	"errors"
	"net"
	"time"

	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/access"
)

// logIn sets the login, and the acceptor if the ResourceManager with this id has a principal.
// One that has none, as in an embedded cluster, renews tokens with the ticket of the user who runs it.
func (opts *Options) logIn(id string) (err error) {
	c := opts.Conf
	if !kerberos.ResourceManager.IsSet(c) {
		if kerberos.Enabled(c) {
			opts.login = kerberos.UserLogin(c)
		}
		return nil
	}
	if id != "" {
		c = keys.OfRM(c, id)
	}
	host, _, _ := net.SplitHostPort(keys.RMAddress.Get(c)) // binding it will tell of a fault
	if opts.login, err = kerberos.ResourceManager.Login(c, host); err != nil {
		return err
	}
	if trustClaimedUsers.Get(c) {
		return c.Invalid(trustClaimedUsers.Name, errors.New("it would let anyone past Kerberos"))
	}
	opts.acceptor, err = opts.login.Acceptor()
	return err
}

// negotiator returns the HTTP port's way to take Kerberos, or nil. It trades a ticket for a token that
// ends with it or after a time, so the rest of the port, and a browser's session, need know only tokens.
func (opts Options) negotiator(lifetime time.Duration) func([]byte) (string, []byte, error) {
	if opts.acceptor == nil {
		return nil
	}
	return func(proof []byte) (bearer string, reply []byte, err error) {
		user, ticketEnd, reply, err := opts.acceptor.Negotiate(proof)
		if err == nil {
			err = access.CheckName(user)
		}
		if err != nil {
			return "", nil, err
		}
		now := time.Now()
		return opts.Secret.Issue(token.User{Name: user, Issued: now, Expires: now.Add(min(lifetime, ticketEnd.Sub(now)))}).Bearer(), reply, nil
	}
}
