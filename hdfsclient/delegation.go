package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/pb/hadooppb"
	"github.com/bobbin/bobbin/internal/token"
)

// AddTokens adds a delegation token for each HDFS among the paths that into has none for. The renewer is a principal
// or a user's name. Without Kerberos it does nothing.
func (c *Client) AddTokens(ctx context.Context, into token.Credentials, renewer string, paths ...Path) error {
	for _, p := range paths {
		if err := p.check(); err != nil || p.IsLocal() || !kerberos.Enabled(c.conf) {
			continue // Whatever uses a bad path reports it.
		}
		if err := c.addToken(ctx, into, renewer, p.authority); err != nil {
			return pathError("get a delegation token for", p, err)
		}
	}
	return nil
}

func (c *Client) addToken(ctx context.Context, into token.Credentials, renewer, authority string) error {
	service, err := lookUpService(c.conf, authority)
	if err != nil {
		return err
	}
	if _, found, err := service.pick(ctx, hdfsTokens(into)); found || err != nil {
		return err
	}
	alias, err := service.tokenService(ctx, keyTokenServiceByIP.Get(c.conf))
	if err != nil {
		return err
	}
	dial, err := c.kerberosDialer()
	if err != nil {
		return err
	}
	var response hadooppb.GetDelegationTokenResponse
	err = c.callOnce(ctx, service, dial, "getDelegationToken", &hadooppb.GetDelegationTokenRequest{Renewer: &renewer}, &response)
	if err == nil && response.GetToken() != nil { // An HDFS that the client may fall back to has none.
		response.Token.Service = &alias
		into.Tokens[alias] = token.FromProto(response.GetToken())
	}
	return err
}

func hdfsTokens(credentials token.Credentials) (tokens []token.Token) {
	for _, alias := range slices.Sorted(maps.Keys(credentials.Tokens)) {
		if t := credentials.Tokens[alias]; t.Kind == token.KindHDFS {
			tokens = append(tokens, t)
		}
	}
	return tokens
}

// RenewToken extends a token whose renewer the client is, and returns when it now expires.
func (c *Client) RenewToken(ctx context.Context, t token.Token) (expires time.Time, err error) {
	var response hadooppb.RenewDelegationTokenResponse
	if err := c.callIssuer(ctx, t, "renewDelegationToken", &hadooppb.RenewDelegationTokenRequest{Token: t.Proto()}, &response); err != nil {
		return expires, fmt.Errorf("renewing the %v: %w", t, err)
	}
	return time.UnixMilli(int64(response.GetNewExpiryTime())), nil
}

// CancelToken ends a token whose owner or renewer the client is. Connections that it has opened stay open.
func (c *Client) CancelToken(ctx context.Context, t token.Token) error {
	if err := c.callIssuer(ctx, t, "cancelDelegationToken", &hadooppb.CancelDelegationTokenRequest{Token: t.Proto()}, &empty{}); err != nil {
		return fmt.Errorf("cancelling the %v: %w", t, err)
	}
	return nil
}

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
		dial = dial.boundToHost()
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
	if home := c.defaultFS(); home.scheme == hdfsScheme {
		if service, err = lookUpService(c.conf, home.authority); err == nil {
			if _, found, _ := service.pick(ctx, []token.Token{t}); found { // Its failure to resolve is not this token's.
				return service, true, nil
			}
		}
	}
	if _, _, err := net.SplitHostPort(t.Service); err != nil {
		return service, false, unsupported("its service is no NameNode's address")
	}
	return serviceName{authority: t.Service, addresses: []string{t.Service}}, false, nil
}

// kerberosDialer is for the calls that a NameNode takes from no holder of a token.
func (c *Client) kerberosDialer() (dialer, error) {
	id, err := c.identity()
	if err != nil {
		return nil, err
	}
	if id.login == nil {
		return nil, unsupported("that takes a Kerberos login")
	}
	return id.byKerberos()
}

// callOnce keeps no connection, since the tokens that a daemon is given may name any number of NameNodes.
func (c *Client) callOnce(ctx context.Context, service serviceName, dial dialer, method string, request, response proto.Message) error {
	names := newNameService(c.conf, service, dial, c.opts.Patient)
	defer names.close()
	return names.call(ctx, method, request, response)
}

// boundToHost shows a server no ticket but one for its own host. Whoever wrote a token's service may be
// listening there, and could pass a ticket for the real NameNode on to it, to be taken for this client.
func (dial dialer) boundToHost() dialer {
	return func(address string) ipc.ClientOptions {
		options := dial(address)
		options.Auth[0] = hostBound{options.Auth[0], address}
		return options
	}
}

type hostBound struct {
	sasl.Mechanism
	address string
}

func (m hostBound) Start(ctx context.Context, offer sasl.Name, levels sasl.Levels) (sasl.ClientExchange, error) {
	host, port, _ := net.SplitHostPort(m.address)
	if short, _, _ := strings.Cut(offer.ServerID, "."); !strings.EqualFold(host, offer.ServerID) && !strings.EqualFold(host, short) {
		if addresses, err := resolve(ctx, net.JoinHostPort(offer.ServerID, port)); !slices.Contains(addresses, m.address) {
			return nil, errors.Join(fmt.Errorf("%s is not in the configuration, and asks for a ticket for another host, %q", m.address, offer.ServerID), err)
		}
	}
	return m.Mechanism.Start(ctx, offer, levels)
}
