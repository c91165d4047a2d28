package hdfsclient

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/token"
)

// identity is who a client is, and what it has to prove that.
type identity struct {
	conf   *conf.Config
	named  string          // Options.User
	login  *kerberos.Login // nil without Kerberos, and for a client that has only tokens
	tokens []token.Token   // for HDFS
}

// ownIdentity looks at the process's environment only for what opts leave open.
func ownIdentity(c *conf.Config, opts Options) (identity, error) {
	id := identity{conf: c, named: opts.User}
	var credentials token.Credentials
	var err error
	switch {
	case opts.Credentials != nil:
		credentials = *opts.Credentials
	case opts.Login != nil:
		id.login = opts.Login
	case kerberos.Enabled(c):
		id.login = kerberos.UserLogin(c)
		credentials, err = token.FromEnvironment()
	}
	id.tokens = hdfsTokens(credentials)
	return id, err
}

// user returns the name by which HDFS knows the client. Where that cannot be had, the first call says why.
func (id identity) user() string {
	if id.named != "" {
		return id.named
	}
	if len(id.tokens) > 0 {
		if claims, err := token.ReadDelegation(id.tokens[0]); err == nil {
			if name, err := kerberos.ShortName(id.conf, claims.Owner); err == nil {
				return name
			}
		}
	}
	if id.login != nil {
		if name, err := id.login.User(); err == nil {
			return name
		}
	}
	return CurrentUser()
}

// dialer returns the options with which to call one NameNode of a name service.
type dialer func(address string) ipc.ClientOptions

// toward chooses how to authenticate to a name service: by a token for it, else by Kerberos, else by a claimed name.
func (id identity) toward(ctx context.Context, service serviceName) (dialer, error) {
	held, found, err := service.pick(ctx, id.tokens)
	switch {
	case err != nil:
		return nil, err
	case !found && id.login != nil:
		return id.byKerberos()
	case !found && kerberos.Enabled(id.conf) && !ipc.PolicyOf(id.conf).FallBack:
		return nil, &kindError{fs.ErrPermission, fmt.Sprintf(
			"%s has no delegation token for %s; a job gets one if mapreduce.job.hdfs-servers names that file system", id.user(), service.authority)}
	}
	return func(address string) ipc.ClientOptions {
		options := id.options(address)
		if found {
			options.Auth = held.Auth()
		}
		return options
	}, nil
}

func (id identity) byKerberos() (dialer, error) {
	var proxyFor string
	if id.named != "" {
		own, err := id.login.User()
		if err != nil {
			return nil, err
		}
		if own != id.named {
			proxyFor = id.named
		}
	}
	return func(address string) ipc.ClientOptions {
		options := id.options(address)
		options.Auth, options.ProxyFor = []sasl.Mechanism{id.login.Mechanism(keyPrincipal.Name, address)}, proxyFor
		return options
	}, nil
}

func (id identity) options(address string) ipc.ClientOptions {
	return ipc.ClientOptions{
		Address: address, Protocol: nameNodeProtocol, User: id.user(), Policy: ipc.PolicyOf(id.conf), Timeout: timeout(keyIdleTimeout, id.conf),
	}
}
