package hdfsclient

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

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
