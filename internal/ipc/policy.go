package ipc

import (
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

var (
	keyProtection = sasl.LevelsKey("hadoop.rpc.protection",
		"Whether calls that come with a token or by Kerberos are also signed (integrity) or encrypted (privacy). A client takes the first that the server lists too. The default is authentication.")
	keyFallBack = conf.Bool("ipc.client.fallback-to-simple-auth-allowed", false,
		"Whether a client that is set up for Kerberos may use a server that has none. Such a server proves nothing, and nothing is signed or encrypted.")
)

// Policy is what a client demands of a server. The zero value demands authentication, and no more.
type Policy struct {
	Protection sasl.Levels
	// FallBack lets a client claim [ClientOptions.User] if the server takes none of its credentials.
	FallBack bool
}

// PolicyOf returns the configured policy.
func PolicyOf(c *conf.Config) Policy { return Policy{keyProtection.Get(c), keyFallBack.Get(c)} }
