package kerberos

import "github.com/bobbin/bobbin/internal/conf"

var (
	keyAuthentication = conf.Choice("hadoop.security.authentication", "simple", []string{"simple", "kerberos"},
		"Whether HDFS and YARN take a user's word for who it is, or need Kerberos.")
	keyRules = conf.String("hadoop.security.auth_to_local", "DEFAULT",
		"The rules that map a principal to a user. DEFAULT gives the first part of a principal of the default realm.")
	keyRuleMechanism = conf.Choice("hadoop.security.auth_to_local.mechanism", "hadoop", []string{"hadoop", "mit"},
		"Whether a principal is refused (hadoop) or keeps its whole name (mit) if no rule maps it, and whether a rule may leave a / or an @.")
)

// The keys of a client that logs in from a keytab.
var (
	UserKeytab = conf.String("bobbin.kerberos.keytab", "",
		"A keytab from which a client logs in. The default is to use the ticket that kinit has got.")
	UserPrincipal = conf.String("bobbin.kerberos.principal", "",
		"As whom a client logs in from bobbin.kerberos.keytab. It may be left out if the keytab holds one principal.")
)

const systemKeytab = "/etc/krb5.keytab"

// Daemon is the keys that say how a daemon logs in.
type Daemon struct{ Keytab, Principal conf.Key[string] }

// ResourceManager is the one daemon that needs a principal. A NodeManager uses HDFS with its applications' tokens.
var ResourceManager = Daemon{
	conf.String("yarn.resourcemanager.keytab", systemKeytab, "The file with the keys of the ResourceManager's principal."),
	conf.String("yarn.resourcemanager.principal", "",
		"The ResourceManager's name in Kerberos, in which _HOST stands for its machine's. Without one it takes only tokens."),
}

// Enabled reports whether the configuration calls for Kerberos.
func Enabled(c *conf.Config) bool { return keyAuthentication.Get(c) == "kerberos" }
