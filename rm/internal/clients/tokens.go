package clients

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/hadooppb"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/registry"
)

// delegate leaves the token's service empty, as Hadoop does: the client fills it in.
func (s *service) delegate(ctx context.Context, c guard.Caller, r *hadooppb.GetDelegationTokenRequest) (*hadooppb.GetDelegationTokenResponse, error) {
	holder, hasToken := ipc.Caller(ctx).Claims.(token.User)
	if !hasToken {
		holder = token.User{Name: c.User, Issued: time.Now()}
	}
	var entry registry.Entry
	err := registry.CheckText("renewer", r.GetRenewer())
	if err == nil {
		entry, err = s.guard.Tokens.Delegate(holder, r.GetRenewer(), s.guard.Secret.SigningKey())
	}
	if err != nil {
		s.guard.Audit(c, "fetch token", "", err)
		return nil, err
	}
	s.guard.Audit(c, "fetch token", registry.Name(entry.Serial), nil, "renewer", entry.Renewer)
	return &hadooppb.GetDelegationTokenResponse{Token: s.guard.Secret.Issue(entry.User).Proto()}, nil
}

func (s *service) renewToken(_ context.Context, c guard.Caller, r *hadooppb.RenewDelegationTokenRequest) (*hadooppb.RenewDelegationTokenResponse, error) {
	expiry := uint64(math.MaxInt64)
	return &hadooppb.RenewDelegationTokenResponse{NewExpiryTime: &expiry}, s.changeToken(c, "renew", r.GetToken(), func(claims token.User) error {
		until, err := s.guard.Tokens.Renew(claims)
		if !until.IsZero() {
			expiry = uint64(until.UnixMilli())
		}
		return err
	})
}

func (s *service) cancelToken(_ context.Context, c guard.Caller, r *hadooppb.CancelDelegationTokenRequest) (*hadooppb.CancelDelegationTokenResponse, error) {
	return &hadooppb.CancelDelegationTokenResponse{}, s.changeToken(c, "cancel", r.GetToken(), func(claims token.User) error {
		// Programs cancel all the tokens that they hold when they end, and must not lock their user out.
		entry, err := s.guard.Tokens.Find(claims)
		if err == nil && !entry.Delegated {
			return fmt.Errorf("%w: only a token from getDelegationToken can be cancelled; an administrator ends others with `bobbin token revoke`", guard.ErrDenied)
		}
		if err == nil {
			_, err = s.guard.Tokens.Revoke(claims.Serial)
		}
		return err
	})
}

// changeToken runs do on a genuine token, for its owner, its renewer or an administrator.
func (s *service) changeToken(c guard.Caller, verb string, m *hadooppb.Token, do func(token.User) error) error {
	claims, err := token.Verify[token.User](s.guard.Secret, token.FromProto(m))
	switch {
	case err != nil:
	case c.User != claims.Name && c.User != claims.Renewer && !c.Admin:
		err = fmt.Errorf("%w: %s may not %s that token; only its owner, its renewer and administrators may", guard.ErrDenied, c.User, verb)
	default:
		err = do(claims)
	}
	s.guard.Audit(c, verb+" token", registry.Name(claims.Serial), err)
	if err != nil && !errors.Is(err, guard.ErrDenied) {
		return ipc.Errorf(ipc.InvalidToken, "%v", err)
	}
	return err
}
