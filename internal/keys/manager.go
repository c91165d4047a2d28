package keys

import "github.com/bobbin/bobbin/internal/conf"

// NamesRM reports whether a configuration names a ResourceManager.
func NamesRM(c *conf.Config) bool {
	return RMHostname.IsSet(c) || RMAddress.IsSet(c) || RMHighAvailability.Get(c)
}
