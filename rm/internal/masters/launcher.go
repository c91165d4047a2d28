package masters

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/guard"
	"github.com/bobbin/bobbin/rm/internal/monitor"
)

// launchTimeout is how long a node has to accept a master. Localization comes after.
const launchTimeout = 30 * time.Second

// Launcher starts masters, through the port of a node that masters use too.
type Launcher struct {
	State  *monitor.Monitor
	Tokens guard.Issuer
	// SchedulerAddresses are those of every ResourceManager, this one first.
	SchedulerAddresses []string
}

// Launch carries out an order, and tells the core how it went.
func (l Launcher) Launch(ctx context.Context, order core.LaunchMaster) {
	err := l.startOnNode(ctx, order)
	id := order.Container.ID.Attempt
	switch {
	case err == nil:
		l.State.Do(func(c *core.Core) { c.MasterLaunched(id) })
	case ctx.Err() == nil:
		l.State.Do(func(c *core.Core) { c.MasterLaunchFailed(id, err) })
	}
}

func (l Launcher) startOnNode(ctx context.Context, order core.LaunchMaster) error {
	spec, err := l.completeSpec(order)
	if err != nil {
		return err
	}
	k := order.Container
	request := &yarnpb.StartContainersRequest{StartContainerRequest: []*yarnpb.StartContainerRequest{
		{ContainerLaunchContext: spec, ContainerToken: l.Tokens.Container(k).Proto()},
	}}
	node := l.Tokens.Dial(k)
	defer node.Close()

	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	response, err := backoff.Retry(ctx, func() (*yarnpb.StartContainersResponse, error) {
		response, err := yarnpb.StartContainers.Call(ctx, node, request)
		if err != nil && !ipc.HasClass(err, yarnpb.NodeNotReady) {
			err = backoff.Permanent(err)
		}
		return response, err
	})
	if failed := response.GetFailedRequests(); len(failed) > 0 {
		return failed[0].GetException().Value()
	}
	return err
}

// completeSpec adds what every master expects of the ResourceManager: its token
// and some variables.
func (l Launcher) completeSpec(order core.LaunchMaster) (*yarnpb.ContainerLaunchContext, error) {
	spec := new(yarnpb.ContainerLaunchContext)
	if err := proto.Unmarshal(order.Spec, spec); err != nil {
		return nil, err
	}
	credentials, err := token.ParseCredentials(spec.GetTokens())
	if err != nil {
		return nil, err
	}
	attempt := order.Container.ID.Attempt
	credentials.Tokens[""] = l.Tokens.Master(attempt) // Java replaces the token under this alias
	spec.Tokens = credentials.Marshal()

	setVariable(spec, "APP_SUBMIT_TIME_ENV", strconv.FormatInt(order.Submitted.UnixMilli(), 10))
	setVariable(spec, "APPLICATION_WEB_PROXY_BASE", "/proxy/"+attempt.App.String())
	setVariable(spec, keys.SchedulerAddressVariable, strings.Join(l.SchedulerAddresses, ","))
	return spec, nil
}

func setVariable(spec *yarnpb.ContainerLaunchContext, name, value string) {
	spec.Environment = slices.DeleteFunc(spec.Environment, func(v *yarnpb.StringStringMap) bool { return v.GetKey() == name })
	spec.Environment = append(spec.Environment, &yarnpb.StringStringMap{Key: &name, Value: &value})
}
