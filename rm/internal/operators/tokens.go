package operators

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bobbin/bobbin/internal/thrift/adminapi"
	"github.com/bobbin/bobbin/rm/internal/access"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/messages"
	"github.com/bobbin/bobbin/rm/internal/registry"
)

// CreateToken returns no password, which thus never crosses the network: the operator has the secret, and signs.
func (s *service) CreateToken(ctx context.Context, user string, lifetimeMillis int64, key int32, note string) (*adminapi.Token, error) {
	const longest = 100 * 365 * 24 * time.Hour
	err := errors.Join(access.CheckName(user), registry.CheckText("note", note))
	if lifetimeMillis < 0 || lifetimeMillis > longest.Milliseconds() {
		err = errors.New("a token's lifetime is at most a hundred years, and not negative")
	} else if !slices.Contains(s.guard.Secret.AcceptedKeys(), key) {
		err = fmt.Errorf("the ResourceManager's cluster secret lacks key %d: copy the secret to it first", key)
	}
	if err != nil {
		return nil, s.conclude(ctx, "create token", "", err, "for", user)
	}
	entry := s.guard.Tokens.Create(user, time.Duration(lifetimeMillis)*time.Millisecond, key, note)
	return s.describe(entry), s.conclude(ctx, "create token", registry.Name(entry.Serial), nil, "for", user)
}

func (s *service) ListTokens(ctx context.Context) ([]*adminapi.Token, error) {
	return each.Map(s.guard.Tokens.List(), s.describe), s.conclude(ctx, "list tokens", "", nil)
}

func (s *service) RevokeToken(ctx context.Context, id int32) (*adminapi.Token, error) {
	entry, err := s.guard.Tokens.Revoke(id)
	return s.describe(entry), s.conclude(ctx, "revoke token", registry.Name(id), err, "of", entry.Name)
}

func (s *service) RevokeUser(ctx context.Context, user string) (revoked []*adminapi.Token, err error) {
	if err = access.CheckName(user); err == nil {
		revoked = each.Map(s.guard.Tokens.RevokeUser(user), s.describe)
	}
	return revoked, s.conclude(ctx, "revoke token", "all tokens", err, "of", user)
}

func (s *service) describe(e registry.Entry) *adminapi.Token {
	t := &adminapi.Token{
		ID: e.Serial, User: e.Name, IssuedMillis: e.Issued.UnixMilli(), ExpiresMillis: *messages.Time(e.Until), Key: e.KeyID, Note: e.Note, State: "valid",
	}
	if e.Delegated {
		t.Note = "from getDelegationToken"
	}
	if e.Parent != 0 {
		t.Note += ", with " + registry.Name(e.Parent)
	}
	switch {
	case !e.Revoked.IsZero():
		t.State = "revoked"
	case s.guard.Tokens.Check(e.User) != nil:
		t.State = "expired"
	case !slices.Contains(s.guard.Secret.AcceptedKeys(), e.KeyID):
		t.State = "key dropped"
	}
	return t
}
