package kerberos

import (
	"context"
	"iter"
	"net"
	"os"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"
)

const hostPlaceholder = "_HOST"

// principal is a name, whose parts are joined by slashes, in a realm.
type principal struct{ name, realm string }

func parsePrincipal(text, defaultRealm string) principal {
	name, realm, hasRealm := strings.Cut(text, "@")
	if !hasRealm {
		realm = defaultRealm
	}
	return principal{name, realm}
}

// escaper keeps a part that holds a separator from passing for two.
var escaper = strings.NewReplacer(`\`, `\\`, "/", `\/`, "@", `\@`)

func principalOf(parts []string, realm string) principal {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = escaper.Replace(part)
	}
	return principal{strings.Join(escaped, "/"), realm}
}

// ticketGranter is the service at one realm's KDC that leads to tickets of another, or of the same.
func ticketGranter(of, at string) principal { return principal{"krbtgt/" + of, at} }

func (p principal) String() string { return p.name + "@" + p.realm }

func (p principal) wire() types.PrincipalName {
	if strings.HasPrefix(p.name, "krbtgt/") { // Active Directory's read-only controllers take no other type for it.
		return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, p.name)
	}
	return types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, p.name)
}

// ServerPrincipal puts a host's name in the place of _HOST. No host, or 0.0.0.0, stands for this machine.
func ServerPrincipal(pattern, host string) string {
	for name := range serverPrincipals(context.Background(), pattern, host) {
		return name
	}
	return pattern
}

// serverPrincipals yields what a pattern may mean on a host, the likeliest first. There is at least one.
func serverPrincipals(ctx context.Context, pattern, host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !strings.Contains(pattern, "/"+hostPlaceholder) {
			yield(pattern)
			return
		}
		for name := range hostNames(ctx, host) {
			if !yield(strings.Replace(pattern, "/"+hostPlaceholder, "/"+strings.ToLower(name), 1)) {
				return
			}
		}
	}
}

// hostNames yields a host's name as it is written, and those that its addresses resolve
// back to, which is how Hadoop finds it. The resolver is asked only if the first will not do.
func hostNames(ctx context.Context, host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host, _ = os.Hostname()
		}
		isAddress := net.ParseIP(host) != nil
		if !isAddress && !yield(host) {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		addresses, _ := net.DefaultResolver.LookupHost(ctx, host) // then the name as written is all there is
		for _, address := range addresses {
			names, _ := net.DefaultResolver.LookupAddr(ctx, address)
			for _, name := range names {
				if name = strings.TrimSuffix(name, "."); name != host && !yield(name) {
					return
				}
			}
		}
		if isAddress {
			yield(host)
		}
	}
}
