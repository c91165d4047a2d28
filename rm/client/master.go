package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
)

// Registration is what a master says of itself. Every field is optional.
type Registration struct {
	// Where the master serves its own clients, who find this in the application's report.
	Host        string
	Port        int
	TrackingURL string
	// Token is for an unmanaged master. One in a container finds its own.
	Token *Token
}

// Master is an application master's dealings with the cluster. It sends
// heartbeats in the background. It is safe for concurrent use.
//
// Ask, Release, Blacklist and SetProgress do not wait for the network. The first three are sent at once.
type Master struct {
	Attempt     AttemptID
	MaxResource Resource // asking for a larger container is an error that ends Updates
	Queue       string

	rm           *link
	token        *rollingToken
	credentials  Credentials // its own container's
	registration *yarnpb.RegisterApplicationMasterRequest
	nodes        nodePool

	changes chan func(*ledger)
	updates chan Update
	stop    context.CancelFunc
	stopped chan struct{}
	err     error // set before stopped is closed
}

// Register registers a master with the ResourceManager at
// yarn.resourcemanager.scheduler.address. The context bounds only this call.
func Register(ctx context.Context, cfg *Config, registration Registration) (*Master, error) {
	credentials, err := token.FromEnvironment()
	if err != nil {
		return nil, err
	}
	t, attempt, err := masterToken(registration.Token, credentials)
	if err != nil {
		return nil, err
	}
	m := &Master{
		Attempt: attempt,
		token:   newRollingToken(t), credentials: credentials,
		registration: &yarnpb.RegisterApplicationMasterRequest{
			Host: &registration.Host, RpcPort: new(int32(registration.Port)), TrackingUrl: &registration.TrackingURL,
		},
		nodes:   nodePool{policy: ipc.PolicyOf(cfg), links: map[NodeID]nodeLink{}},
		changes: make(chan func(*ledger)), updates: make(chan Update), stopped: make(chan struct{}),
	}
	m.rm = newLink(cfg, schedulerAddresses(cfg), func(string) ipc.ClientOptions {
		return ipc.ClientOptions{Protocol: yarnpb.MasterProtocol, Auth: []sasl.Mechanism{m.token}}
	})
	m.rm.patient.Store(true) // it has just launched us
	response, err := call(ctx, m.rm, yarnpb.RegisterApplicationMaster, m.registration)
	if err != nil {
		return nil, errors.Join(err, m.rm.Close())
	}
	m.MaxResource, m.Queue = resourceFrom(response.GetMaximumCapability()), response.GetQueue()

	ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		m.err = m.run(ctx)
		close(m.stopped)
		close(m.updates)
	}()
	return m, nil
}

// schedulerAddresses joins what the ResourceManager that launched the master says with what the job's
// configuration does, which may be from before a restart on other ports.
func schedulerAddresses(cfg *Config) []string {
	configured, told := keys.RMAddresses(cfg, keys.RMSchedulerAddress), conf.SplitList(os.Getenv(keys.SchedulerAddressVariable))
	switch {
	case len(told) == 0:
		return configured
	case keys.RMIDs(cfg) != nil:
		return union(told, configured)
	case keys.RMSchedulerAddress.IsSet(cfg):
		return union(configured, told)
	}
	return told
}

func union(first, more []string) []string {
	return append(first, slices.DeleteFunc(more, func(address string) bool { return slices.Contains(first, address) })...)
}

func masterToken(given *Token, credentials Credentials) (Token, AttemptID, error) {
	if given == nil {
		t, found := credentials.Find(token.KindAMRM)
		if !found {
			return Token{}, AttemptID{}, fmt.Errorf("this process is not in a master's container: %s gives no %s", token.FileVariable, token.KindAMRM)
		}
		given = &t
	}
	var identifier yarnpb.AMRMTokenIdentifier
	if given.Kind != token.KindAMRM || proto.Unmarshal(given.Identifier, &identifier) != nil {
		return Token{}, AttemptID{}, fmt.Errorf("%v is not a master's token", given)
	}
	return *given, identifier.GetAppAttemptId().Value(), nil
}

// registerAgain is for a ResourceManager that has restarted.
func (m *Master) registerAgain(ctx context.Context) error {
	_, err := call(ctx, m.rm, yarnpb.RegisterApplicationMaster, m.registration)
	if ipc.HasClass(err, yarnpb.InvalidMasterRequest) {
		return nil // an earlier try arrived, and its answer was lost
	}
	return err
}

// listHeld follows registerAgain. Apache YARN has no such call, and a ResourceManager
// that has restarted once more will say so at the next allocate.
func (m *Master) listHeld(ctx context.Context, held []*yarnpb.ContainerId) error {
	_, err := call(ctx, m.rm, yarnpb.ListHeld, &yarnpb.ListHeldRequest{Containers: held})
	if ipc.IsUnserved(err) || ipc.HasClass(err, yarnpb.MasterNotRegistered) {
		return nil
	}
	return err
}

// Updates delivers what the ResourceManager has to say. Updates that are not
// read yet are merged. The channel is closed when the master can go on no
// longer, and by Finish and Close.
func (m *Master) Updates() <-chan Update { return m.updates }

// Err says why Updates was closed. It is nil before that, and if Finish or Close was the cause.
func (m *Master) Err() error {
	select {
	case <-m.stopped:
		return m.err
	default:
		return nil
	}
}

func (m *Master) change(apply func(*ledger)) {
	select {
	case m.changes <- apply:
	case <-m.stopped:
	}
}

// Ask replaces what the master wants at the demand's priority.
//
// Count what is still wanted after the grants read from Updates. Grants that
// are not read yet, and all later ones, are subtracted without another Ask.
func (m *Master) Ask(demand Demand) {
	demand.Hosts, demand.Racks = maps.Clone(demand.Hosts), maps.Clone(demand.Racks)
	m.change(func(l *ledger) { l.asks.set(demand, l.unread.Granted) })
}

// Release gives containers back, and kills whatever runs in them.
func (m *Master) Release(containers ...ContainerID) {
	containers = slices.Clone(containers)
	m.change(func(l *ledger) {
		for _, id := range containers {
			l.release(id)
		}
	})
}

// Blacklist replaces the set of hosts on which the master wants no containers.
func (m *Master) Blacklist(hosts ...string) {
	set := map[string]bool{}
	for _, host := range hosts {
		set[host] = true
	}
	m.change(func(l *ledger) { l.blacklist = set })
}

// SetProgress sets the progress, from 0 to 1, that the next heartbeat reports.
func (m *Master) SetProgress(progress float32) { m.change(func(l *ledger) { l.progress = progress }) }

// Finish ends the application, whose other containers are then killed. A master
// that exits without it counts as failed, and may be started again.
func (m *Master) Finish(ctx context.Context, outcome Outcome, diagnostics string) error {
	status, ok := yarnpb.FinalApplicationStatus_value[outcomePrefix+string(outcome)]
	if !ok {
		return fmt.Errorf("%q is not an outcome", outcome)
	}
	m.stop()
	<-m.stopped
	request := &yarnpb.FinishApplicationMasterRequest{
		FinalApplicationStatus: yarnpb.FinalApplicationStatus(status).Enum(), Diagnostics: &diagnostics, TrackingUrl: m.registration.TrackingUrl,
	}
	return m.rm.untilConfirmed(ctx, func() (bool, error) {
		response, err := call(ctx, m.rm, yarnpb.FinishApplicationMaster, request)
		if ipc.HasClass(err, yarnpb.MasterNotRegistered) {
			return false, m.registerAgain(ctx)
		}
		return response.GetIsUnregistered(), err
	})
}

// Close stops the heartbeats and closes the connections. It does not finish the application.
func (m *Master) Close() error {
	m.stop()
	<-m.stopped
	return errors.Join(m.rm.Close(), m.nodes.close())
}
