package hdfsclient

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/token"
)

const (
	nameNodePort  = "8020"
	rpcAddressKey = "dfs.namenode.rpc-address"
	// logicalPrefix and the name of an HA name service are the service of its tokens.
	logicalPrefix = "ha-hdfs:"
)

// serviceName is what an authority stands for.
type serviceName struct {
	authority string
	addresses []string // of the NameNodes
	logical   bool     // it is an HA name service
}

// lookUpService resolves a name service, or else takes authority as an address.
func lookUpService(c *conf.Config, authority string) (serviceName, error) {
	s := serviceName{authority: authority}
	addressKey := rpcAddressKey + "." + s.host()
	members, _ := c.Lookup("dfs.ha.namenodes." + s.host())
	for _, id := range conf.SplitList(members) {
		address, ok := c.Lookup(addressKey + "." + id)
		if !ok {
			return s, c.Invalid("dfs.ha.namenodes."+s.host(), fmt.Errorf("%s.%s is not set", addressKey, id))
		}
		s.addresses, s.logical = append(s.addresses, withPort(strings.TrimSpace(address))), true
	}
	if !s.logical {
		if address, ok := c.Lookup(addressKey); ok && s.host() == authority {
			authority = strings.TrimSpace(address)
		}
		s.addresses = []string{withPort(authority)}
	}
	return s, nil
}

func (s serviceName) host() string {
	host, _, _ := strings.Cut(s.authority, ":")
	return host
}

func withPort(authority string) string {
	if _, _, err := net.SplitHostPort(authority); err == nil {
		return authority
	}
	return net.JoinHostPort(strings.Trim(authority, "[]"), nameNodePort)
}

// tokenService returns the service by which Hadoop's programs look for a token.
func (s serviceName) tokenService(ctx context.Context, byIP bool) (string, error) {
	switch {
	case s.logical:
		return logicalPrefix + s.host(), nil
	case !byIP:
		return strings.ToLower(s.addresses[0]), nil
	}
	address, err := resolve(ctx, s.addresses[0])
	if err != nil {
		return "", err
	}
	return address[0], nil
}

// pick finds the service's token, whether whoever fetched it went by name or by IP address.
func (s serviceName) pick(ctx context.Context, tokens []token.Token) (t token.Token, found bool, err error) {
	index := func(services ...string) int {
		return slices.IndexFunc(tokens, func(t token.Token) bool { return slices.Contains(services, t.Service) })
	}
	i := index(logicalPrefix + s.host())
	if i < 0 && !s.logical && len(tokens) > 0 {
		if i = index(strings.ToLower(s.addresses[0])); i < 0 {
			var addresses []string
			addresses, err = resolve(ctx, s.addresses[0])
			i = index(addresses...)
		}
	}
	if i < 0 {
		return t, false, err
	}
	return tokens[i], true, nil
}

// resolve returns an address with each of its host's IP addresses, IPv4 first as in Java.
func resolve(ctx context.Context, address string) (resolved []string, err error) {
	host, port, _ := net.SplitHostPort(address)
	ips, err := net.DefaultResolver.LookupIP(ctx, "ip", host)
	slices.SortStableFunc(ips, func(a, b net.IP) int { return len(b.To4()) - len(a.To4()) })
	for _, ip := range ips {
		resolved = append(resolved, net.JoinHostPort(ip.String(), port))
	}
	return resolved, err
}
