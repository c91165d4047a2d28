package hdfsclient

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/token"
)

// callIssuer calls the NameNode that a token's service names.
func (c *Client) callIssuer(ctx context.Context, t token.Token, method string, request, response proto.Message) error {
	dial, err := c.kerberosDialer()
	if err != nil {
		return err
	}
	service, configured, err := c.issuerOf(ctx, t)
	if err != nil {
		return err
	}
	if !configured {
		dial = c.warily(dial)
	}
	return c.callOnce(ctx, service, dial, method, request, response)
}

// issuerOf also reports whether the configuration, and not just the token, gives the NameNode's address.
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

// warily is for an address that only a token gives. Whoever wrote that may be listening there, and
// could pass a ticket on to the server that it is for, to be taken for this client.
func (c *Client) warily(dial dialer) dialer {
	return func(address string) ipc.ClientOptions {
		options := dial(address)
		options.Auth[0] = waryMechanism{options.Auth[0], c, address}
		options.Policy.FallBack = false // A server without Kerberos has issued no token.
		return options
	}
}

// waryMechanism shows a server no ticket but a NameNode's for its own host, and none that a configured NameNode would take.
type waryMechanism struct {
	sasl.Mechanism
	client  *Client
	address string
}

func (m waryMechanism) Start(ctx context.Context, offer sasl.Name, levels sasl.Levels) (sasl.ClientExchange, error) {
	if objection := m.objection(ctx, offer); objection != "" {
		return nil, fmt.Errorf("%s is not in the configuration, and asks for a ticket for %s; if it is a NameNode, put its address in %s.NAME",
			m.address, objection, rpcAddressKey)
	}
	return m.Mechanism.Start(ctx, offer, levels)
}

func (m waryMechanism) objection(ctx context.Context, offer sasl.Name) string {
	service, _, _ := strings.Cut(keyPrincipal.Get(m.client.conf), "/")
	host, _, _ := net.SplitHostPort(m.address)
	short, _, _ := strings.Cut(offer.ServerID, ".")
	if offer.Protocol != service {
		return fmt.Sprintf("another service than a NameNode's, %q", offer.Protocol)
	}
	// A name in the token is not resolved, since its owner could give this look-up another answer than the dial's.
	if !strings.EqualFold(host, short) && !isAt(ctx, offer.ServerID, m.address) {
		return fmt.Sprintf("another host, %q", offer.ServerID)
	}
	for _, nameNode := range m.client.configuredNameNodes() {
		addresses, _ := resolve(ctx, nameNode) // Then its name is all there is.
		if slices.ContainsFunc(append(addresses, nameNode), func(address string) bool { return isAt(ctx, offer.ServerID, address) }) {
			return fmt.Sprintf("the host of a NameNode that is, %q", offer.ServerID)
		}
	}
	return ""
}

// isAt reports whether an address has a host's name, or one of its IP addresses.
func isAt(ctx context.Context, host, address string) bool {
	name, port, _ := net.SplitHostPort(address)
	resolved, _ := resolve(ctx, net.JoinHostPort(host, port))
	return strings.EqualFold(name, host) || slices.Contains(resolved, address)
}
