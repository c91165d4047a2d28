package token

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
)

// Claims is what a token says: an [AMRM], [NM], [Container] or [User]. Each is
// stored as Hadoop's identifier message, which Java decodes when it logs a token.
// Each has a KeyID, which [Secret.Issue] sets.
type Claims interface {
	header() header
	message(keyID int32) proto.Message
}

// header is what all claims have.
type header struct {
	kind, service string
	keyID         int32
	user          string
	expires       time.Time // zero for never
}

func (h header) checkExpiry() error {
	if !h.expires.IsZero() && time.Now().After(h.expires) {
		return fmt.Errorf("the token of %s expired at %s", h.user, h.expires.Format(time.RFC3339))
	}
	return nil
}

// decodable is claims that can be read from an identifier.
type decodable[C any] interface {
	Claims
	decode(identifier []byte) (C, error)
}

// AMRM lets an attempt's master call the ResourceManager.
type AMRM struct {
	Attempt ids.AppAttempt
	KeyID   int32
}

// The service stays empty: a Java master fills it in.
func (c AMRM) header() header {
	return header{kind: KindAMRM, keyID: c.KeyID, user: c.Attempt.String()}
}

func (c AMRM) message(keyID int32) proto.Message {
	return &yarnpb.AMRMTokenIdentifier{AppAttemptId: yarnpb.FromAttempt(c.Attempt), KeyId: &keyID}
}

func (AMRM) decode(identifier []byte) (AMRM, error) {
	var m yarnpb.AMRMTokenIdentifier
	err := proto.Unmarshal(identifier, &m)
	return AMRM{m.GetAppAttemptId().Value(), m.GetKeyId()}, err
}

// NM lets an attempt's master call one NodeManager.
type NM struct {
	Attempt ids.AppAttempt
	Node    string // host:port
	User    string
	KeyID   int32
}

func (c NM) header() header {
	return header{kind: KindNM, service: c.Node, keyID: c.KeyID, user: c.User}
}

func (c NM) message(keyID int32) proto.Message {
	return &yarnpb.NMTokenIdentifier{
		AppAttemptId: yarnpb.FromAttempt(c.Attempt), NodeId: yarnpb.FromNode(c.Node), AppSubmitter: &c.User, KeyId: &keyID,
	}
}

func (NM) decode(identifier []byte) (NM, error) {
	var m yarnpb.NMTokenIdentifier
	err := proto.Unmarshal(identifier, &m)
	return NM{m.GetAppAttemptId().Value(), m.GetNodeId().Value(), m.GetAppSubmitter(), m.GetKeyId()}, err
}

// Container tells a NodeManager that the ResourceManager granted a container.
type Container struct {
	ID       ids.Container
	Node     string // host:port
	User     string
	MemoryMB int64
	VCores   int32
	Priority int32
	Master   bool
	Created  time.Time
	Expires  time.Time // the container must start by then
	RMStart  int64     // when the granting ResourceManager started, in milliseconds
	KeyID    int32
}

func (c Container) header() header {
	return header{kind: KindContainer, service: c.Node, keyID: c.KeyID, user: c.User, expires: c.Expires}
}

func (c Container) message(keyID int32) proto.Message {
	role := yarnpb.ContainerType_TASK
	if c.Master {
		role = yarnpb.ContainerType_APPLICATION_MASTER
	}
	return &yarnpb.ContainerTokenIdentifier{
		ContainerId: yarnpb.FromContainer(c.ID), NmHostAddr: &c.Node, AppSubmitter: &c.User,
		Resource: yarnpb.FromResource(c.MemoryMB, c.VCores), Priority: yarnpb.FromPriority(c.Priority), ContainerType: &role,
		CreationTime: new(c.Created.UnixMilli()), ExpiryTimeStamp: new(c.Expires.UnixMilli()),
		RmIdentifier: &c.RMStart, MasterKeyId: &keyID,
	}
}

func (Container) decode(identifier []byte) (Container, error) {
	var m yarnpb.ContainerTokenIdentifier
	err := proto.Unmarshal(identifier, &m)
	return Container{
		ID: m.GetContainerId().Value(), Node: m.GetNmHostAddr(), User: m.GetAppSubmitter(),
		MemoryMB: m.GetResource().GetMemory(), VCores: m.GetResource().GetVirtualCores(), Priority: m.GetPriority().GetPriority(),
		Master:  m.GetContainerType() == yarnpb.ContainerType_APPLICATION_MASTER,
		Created: time.UnixMilli(m.GetCreationTime()), Expires: time.UnixMilli(m.GetExpiryTimeStamp()),
		RMStart: m.GetRmIdentifier(), KeyID: m.GetMasterKeyId(),
	}, err
}

// User lets a person's clients call the ResourceManager. For Java to use its
// token, the token's Service must be set from [UserService].
type User struct {
	Name    string
	Issued  time.Time
	Expires time.Time // zero for never
	// Serial is its number in the ResourceManager's registry, or 0 if the secret's holder has made it alone.
	Serial int32
	KeyID  int32
	// Renewer is who else may renew or cancel it.
	Renewer string
	// Principal is that of the Kerberos ticket that it stands for, if any. No such token is stored, or given to Java.
	Principal string `json:"-"`
}

func (c User) header() header {
	return header{kind: KindUser, keyID: c.KeyID, user: c.Name, expires: c.Expires}
}

func (c User) message(keyID int32) proto.Message {
	return &yarnpb.YARNDelegationTokenIdentifier{
		Owner: &c.Name, Renewer: &c.Renewer, RealUser: &c.Principal,
		IssueDate: new(c.Issued.UnixMilli()), MaxDate: new(c.Expires.UnixMilli()),
		SequenceNumber: &c.Serial, MasterKeyId: &keyID,
	}
}

func (User) decode(identifier []byte) (User, error) {
	var m yarnpb.YARNDelegationTokenIdentifier
	err := proto.Unmarshal(identifier, &m)
	return User{
		Name: m.GetOwner(), Issued: time.UnixMilli(m.GetIssueDate()), Expires: time.UnixMilli(m.GetMaxDate()),
		Serial: m.GetSequenceNumber(), KeyID: m.GetMasterKeyId(), Renewer: m.GetRenewer(), Principal: m.GetRealUser(),
	}, err
}
