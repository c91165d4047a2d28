package guard

import (
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/core"
)

// Issuer signs the tokens that the ResourceManager hands out. The same arguments
// give the same token, so a repeated reply needs none to be kept.
type Issuer struct {
	secret token.Secret
	// ClusterTime tells this term's containers from those of others.
	ClusterTime int64
	policy      ipc.Policy
}

// Master lets a master call the ResourceManager.
func (i Issuer) Master(id ids.AppAttempt) token.Token {
	return i.secret.Issue(token.AMRM{Attempt: id})
}

// Node lets the container's attempt call the container's node.
func (i Issuer) Node(k core.Container) token.Token {
	t := i.secret.Issue(token.NM{Attempt: k.ID.Attempt, Node: k.Node.String(), User: k.User})
	t.Service = k.Node.String()
	return t
}

// Dial returns a client of the container's node, which calls as the container's attempt.
func (i Issuer) Dial(k core.Container) *ipc.Client {
	return ipc.NewClient(ipc.ClientOptions{Address: k.Node.String(), Protocol: yarnpb.NodeProtocol, Auth: i.Node(k).Auth(), Policy: i.policy})
}

// Container lets its holder start the container.
func (i Issuer) Container(k core.Container) token.Token {
	t := i.secret.Issue(token.Container{
		ID: k.ID, Node: k.Node.String(), User: k.User, Master: k.Master,
		MemoryMB: k.Size.MemoryMB, VCores: int32(k.Size.VCores), Priority: k.Key.Priority,
		Created: k.Created, Expires: k.StartBy, RMStart: i.ClusterTime,
	})
	t.Service = k.Node.String()
	return t
}
