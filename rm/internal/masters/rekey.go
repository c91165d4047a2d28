package masters

import (
	"context"
	"slices"

	"github.com/bobbin/bobbin/internal/pb/hadooppb"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// currentTokens returns the tokens that keep a master's under the signing key, so
// that the secret can change while it runs. Nothing is remembered of what it has:
// each grant comes with its node's token, and for as long as its connection rests
// on an older key it gets its own token and those of all nodes where it has containers.
func (s *service) currentTokens(ctx context.Context, granted []core.Container) (own *hadooppb.Token, nodes []*yarnpb.NMToken) {
	containers := granted
	if claims := token.Caller[token.AMRM](ctx); claims.KeyID != s.guard.Secret.SigningKey() {
		own = s.guard.Issuer.Master(claims.Attempt).Proto()
		held, _ := monitor.Call(s.state, (*core.Core).Containers, claims.Attempt) // an attempt that has gone has none
		containers = slices.Concat(granted, held)
	}
	seen := map[scheduler.NodeID]bool{}
	for _, k := range containers {
		if !seen[k.Node] {
			seen[k.Node] = true
			nodes = append(nodes, s.nodeToken(k))
		}
	}
	return own, nodes
}
