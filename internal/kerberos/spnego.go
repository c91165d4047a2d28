package kerberos

import (
	"cmp"
	"context"
	"encoding/asn1"
	"errors"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

// HTTP carries GSS-API's tokens under the scheme Negotiate (RFC 4559), mostly inside SPNEGO's
// (RFC 4178). They are for the service HTTP and never for the daemon's own principal, whose
// tickets anyone who watches its IPC port could copy into a request.
const (
	webService = "HTTP"
	spnegoID   = "\x06\x06\x2b\x06\x01\x05\x05\x02" // 1.3.6.1.5.5.2
)

var (
	keyWebKeytab = conf.String("yarn.resourcemanager.webapp.spnego-keytab-file", "",
		"The file with the keys of HTTP/HOST, with which the ResourceManager's HTTP port takes Kerberos. The default is hadoop.http.authentication.kerberos.keytab, or else its own keytab.")
	keyHadoopWebKeytab = conf.String("hadoop.http.authentication.kerberos.keytab", "",
		"The file with the keys of HTTP/HOST that Hadoop's daemons share.")
)

// WebKeytab returns the path of the ResourceManager's keys for HTTP.
func WebKeytab(c *conf.Config) string {
	return cmp.Or(keyWebKeytab.Get(c), keyHadoopWebKeytab.Get(c), ResourceManager.Keytab.Get(c))
}

// WebLogin returns the principal that the HTTP port on a host takes tickets for, so that its keys can be checked.
func WebLogin(c *conf.Config, host string) *Login {
	pattern := webService + "/" + hostPlaceholder
	if _, realm, ok := strings.Cut(ResourceManager.Principal.Get(c), "@"); ok {
		pattern += "@" + realm
	}
	return newLogin(c, WebKeytab(c), pattern, host)
}

// Negotiate returns the token for one request to the ResourceManager's HTTP port on a host.
func (l *Login) Negotiate(ctx context.Context, host string) ([]byte, error) {
	_, p, err := l.identity()
	if err != nil {
		return nil, err
	}
	var unknown error
	for name := range hostNames(ctx, host) {
		t, err := l.borrow(ctx, p.serviceOn(webService, strings.ToLower(name), ResourceManager.Principal.Get(l.conf)))
		if hasCause(err, UnknownPrincipal) {
			unknown = cmp.Or(unknown, err)
			continue
		} else if err != nil {
			return nil, err
		}
		l.giveBack(t)
		_, token, err := t.open()
		return token, err
	}
	return nil, unknown
}

type spnegoOpening struct {
	Mechanisms []asn1.ObjectIdentifier `asn1:"explicit,tag:0"`
	Flags      asn1.BitString          `asn1:"explicit,optional,tag:1"`
	Token      []byte                  `asn1:"explicit,tag:2"`
}

type spnegoAnswer struct {
	State     asn1.Enumerated       `asn1:"explicit,tag:0"` // 0 is success
	Mechanism asn1.ObjectIdentifier `asn1:"explicit,tag:1"`
	Token     []byte                `asn1:"explicit,tag:2"`
}

// Negotiate checks an HTTP request's token. It returns who sent it, when the ticket ends, and the server's own proof.
func (a *Acceptor) Negotiate(token []byte) (caller sasl.Identity, end time.Time, reply []byte, err error) {
	var opening spnegoOpening
	message, isSPNEGO := unframeToken(spnegoID, token)
	if isSPNEGO {
		if _, err := asn1.UnmarshalWithParams(message, &opening, "explicit,tag:0"); err != nil || len(opening.Mechanisms) == 0 {
			return caller, end, nil, errors.New("the SPNEGO token is malformed")
		}
		token = opening.Token
	}
	came, caller, err := a.admit(token, a.webKeytab, func(server principal) bool { return strings.HasPrefix(server.name, webService+"/") })
	if err != nil {
		return sasl.Identity{}, end, nil, err
	}
	if _, reply, err = came.answer(); err == nil && isSPNEGO {
		reply, err = asn1.MarshalWithParams(spnegoAnswer{Mechanism: opening.Mechanisms[0], Token: reply}, "explicit,tag:1")
	}
	return caller, came.end, reply, err
}
