package renewer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
)

const addressKey = "dfs.namenode.rpc-address"

var errUnknownNameNode = errors.New("the ResourceManager renews tokens only at the NameNodes that its configuration names")

// checkNameNode refuses a token's service unless the configuration gives that address. The submitter chose it and
// may be listening there, to pass a ticket on to the NameNode that it is for and be taken for the ResourceManager.
func checkNameNode(ctx context.Context, c *conf.Config, service string) error {
	if strings.HasPrefix(service, "ha-hdfs:") { // its addresses come from the configuration alone
		return nil
	}
	for _, address := range knownNameNodes(c) {
		if strings.EqualFold(address, service) {
			return nil
		}
		// A name in the token is never resolved, since its owner could give the dial another answer.
		host, port, _ := net.SplitHostPort(address)
		ips, _ := net.DefaultResolver.LookupHost(ctx, host) // then it matches by name alone
		for _, ip := range ips {
			if net.JoinHostPort(ip, port) == service {
				return nil
			}
		}
	}
	return fmt.Errorf("%w, and %.200q is not one: put that address in its %s.NAME", errUnknownNameNode, service, addressKey)
}

// knownNameNodes returns the host:port of the default file system, and of each NameNode of every name service.
func knownNameNodes(c *conf.Config) (addresses []string) {
	home, err := hdfsclient.New(c, hdfsclient.Options{}).Resolve("/") // which opens nothing
	host, _, hasPort := strings.Cut(home.Authority(), ":")
	isAddress := err == nil && !home.IsLocal()
	for name, value := range c.All() {
		if strings.HasPrefix(name, addressKey) && strings.Contains(value, ":") {
			addresses = append(addresses, strings.TrimSpace(value))
		}
		if name == "dfs.ha.namenodes."+host || name == addressKey+"."+host && !hasPort {
			isAddress = false
		}
	}
	switch {
	case !isAddress:
		return addresses
	case hasPort:
		return append(addresses, home.Authority())
	}
	return append(addresses, net.JoinHostPort(host, "8020"))
}
