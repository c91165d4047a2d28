package hdfsclient

import (
	"context"
	"net"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/token"
)

// callIssuer calls the NameNode that a token's service names.
func (c *Client) callIssuer(ctx context.Context, t token.Token, method string, request, response proto.Message) error {
	dial, err := c.kerberosDialer()
	if err != nil {
		return err
	}
	service, configured, err := c.issuerOf(ctx, t)
	if !configured && c.opts.KnownIssuersOnly {
		return ErrUnknownIssuer
	}
	if err != nil {
		return err
	}
	if !configured {
		dial = withoutFallBack(dial)
	}
	return c.callOnce(ctx, service, dial, method, request, response)
}

// issuerOf also reports whether the configuration, and not just the token, gives the NameNode's address.
// It never resolves a name in the token, whose owner could give the dial another answer.
func (c *Client) issuerOf(ctx context.Context, t token.Token) (service serviceName, configured bool, err error) {
	if name, logical := strings.CutPrefix(t.Service, logicalPrefix); logical {
		if service, err = lookUpService(c.conf, name); err == nil && service.addresses[0] == withPort(name) {
			err = unsupported("the configuration does not name that service's NameNodes: set dfs.ha.namenodes." + name)
		}
		return service, true, err
	}
	for _, address := range c.configuredNameNodes() {
		service = serviceName{authority: address, addresses: []string{address}}
		if _, found, _ := service.pick(ctx, []token.Token{t}); found { // Its failure to resolve is not this token's.
			return service, true, nil
		}
	}
	if _, _, err := net.SplitHostPort(t.Service); err != nil {
		return service, false, unsupported("its service is no NameNode's address")
	}
	return serviceName{authority: t.Service, addresses: []string{t.Service}}, false, nil
}

// configuredNameNodes returns the addresses of the default file system, and of every name service.
func (c *Client) configuredNameNodes() (addresses []string) {
	if home := c.defaultFS(); home.scheme == hdfsScheme {
		service, _ := lookUpService(c.conf, home.authority) // Whatever uses it reports a fault.
		addresses = service.addresses
	}
	for name, value := range c.conf.All() {
		if strings.HasPrefix(name, rpcAddressKey) && strings.Contains(value, ":") {
			addresses = append(addresses, strings.TrimSpace(value))
		}
	}
	return addresses
}

// withoutFallBack is for an address that only a token gives: a server without Kerberos has issued no token.
func withoutFallBack(dial dialer) dialer {
	return func(address string) ipc.ClientOptions {
		options := dial(address)
		options.Policy.FallBack = false
		return options
	}
}
