package client

import (
	"cmp"
	"context"
	"fmt"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
)

// Options says who a Client is. The zero value suits most programs.
type Options struct {
	// Token is the user's token. If it is nil, the client looks in the file that
	// bobbin.token.file names, or else in HADOOP_TOKEN_FILE_LOCATION and then
	// private/bobbin.token in the configuration directory. With none, it uses
	// Kerberos if hadoop.security.authentication says so.
	Token *Token
	// User is the name to claim with neither a token nor Kerberos, which Apache YARN trusts.
	// The default is HADOOP_USER_NAME, or else the process's user.
	User string
}

// Client submits and follows applications. It is safe for concurrent use.
//
// A ResourceManager that it has never reached fails a call within seconds. One
// that it has reached is waited for, up to yarn.resourcemanager.connect.max-wait.ms. So is
// the active one of several (yarn.resourcemanager.ha.enabled), which the client finds by itself.
type Client struct {
	rm   *link
	cfg  *Config
	user string
}

// New returns a client of the ResourceManager at yarn.resourcemanager.address. It connects on first use.
func New(cfg *Config, options Options) (*Client, error) {
	if options.Token == nil {
		t, found, err := token.FindUser(cfg)
		if err != nil {
			return nil, err
		}
		if found {
			options.Token = &t
		}
	}
	user, auth := cmp.Or(options.User, hdfsclient.CurrentUser()), func(string) []sasl.Mechanism { return nil }
	switch {
	case options.Token != nil:
		user, auth = cmp.Or(options.Token.Owner(), user), func(string) []sasl.Mechanism { return options.Token.Auth() }
	case kerberos.Enabled(cfg):
		login := kerberos.UserLogin(cfg)
		var err error
		if user, err = login.User(); err != nil {
			return nil, err
		}
		auth = func(address string) []sasl.Mechanism {
			return []sasl.Mechanism{login.Mechanism(kerberos.ResourceManager.Principal.Name, address)}
		}
	}
	return &Client{rm: newLink(cfg, keys.RMAddresses(cfg, keys.RMAddress), func(address string) ipc.ClientOptions {
		return ipc.ClientOptions{Protocol: yarnpb.ClientProtocol, User: user, Auth: auth(address)}
	}), cfg: cfg, user: user}, nil
}

// Close ends the calls in flight. The applications go on.
func (c *Client) Close() error { return c.rm.Close() }

// NewApplication returns the id for an application, and the size of the largest container that it may ask for.
func (c *Client) NewApplication(ctx context.Context) (ApplicationID, Resource, error) {
	response, err := call(ctx, c.rm, yarnpb.GetNewApplication, &yarnpb.GetNewApplicationRequest{})
	return response.GetApplicationId().Value(), resourceFrom(response.GetMaximumCapability()), err
}

// Application is what is submitted.
type Application struct {
	ID       ApplicationID // from NewApplication
	Name     string
	Type     string // the framework, such as MAPREDUCE; YARN if empty
	Queue    string // default if empty
	Priority int32  // higher goes first; 0 is the queue's default
	Tags     []string
	// Viewers may see the application and its logs, and Modifiers may also kill or move it. Each is users,
	// a space, and groups, each separated by commas; or * for all. The owner and administrators always may.
	Viewers, Modifiers string

	Master      LaunchSpec
	Resource    Resource // the size of the master's container
	MaxAttempts int      // how often the master may be started; 0 leaves it to the cluster
	// Unmanaged means that the submitter runs the master itself, with the MasterToken of the application's report.
	Unmanaged bool

	// Uses are the paths that its containers read or write. Under Kerberos it gets a delegation token for the NameNode
	// of each, as it does for the default file system, the master's files and the logs.
	Uses []hdfsclient.Path
	// Conf, unless nil, has the settings for those tokens in place of the client's.
	Conf *Config
}

// Submit submits an application. Submitting the same id again has no effect.
func (c *Client) Submit(ctx context.Context, app Application) error {
	tokens, err := delegate(ctx, cmp.Or(app.Conf, c.cfg), app)
	if err == nil {
		app.Master.Credentials = tokens.credentials
		err = c.submit(ctx, app, tokens.cancelAtEnd)
	}
	if err != nil && !isOutage(err) && ctx.Err() == nil { // or else it may be running
		tokens.withdraw(ctx)
	}
	return err
}

func (c *Client) submit(ctx context.Context, app Application, cancelTokens bool) error {
	master, err := app.Master.proto()
	if err != nil {
		return err
	}
	master.ApplicationAcls = []*yarnpb.ApplicationACLMap{ // a space is Hadoop's word for nobody
		{AccessType: yarnpb.ApplicationAccessType_APPACCESS_VIEW_APP.Enum(), Acl: new(cmp.Or(app.Viewers, " "))},
		{AccessType: yarnpb.ApplicationAccessType_APPACCESS_MODIFY_APP.Enum(), Acl: new(cmp.Or(app.Modifiers, " "))},
	}
	var priority *yarnpb.Priority
	if app.Priority != 0 {
		priority = yarnpb.FromPriority(app.Priority)
	}
	_, err = call(ctx, c.rm, yarnpb.SubmitApplication, &yarnpb.SubmitApplicationRequest{
		ApplicationSubmissionContext: &yarnpb.ApplicationSubmissionContext{
			ApplicationId: yarnpb.FromApplication(app.ID), ApplicationName: &app.Name,
			ApplicationType: new(cmp.Or(app.Type, yarnpb.Default_ApplicationSubmissionContext_ApplicationType)),
			Queue:           new(cmp.Or(app.Queue, yarnpb.Default_ApplicationSubmissionContext_Queue)),
			Priority:        priority, ApplicationTags: app.Tags,
			AmContainerSpec: master, Resource: app.Resource.proto(),
			MaxAppAttempts: new(int32(app.MaxAttempts)), UnmanagedAm: &app.Unmanaged, CancelTokensWhenComplete: &cancelTokens,
		},
	})
	return err
}

// Kill kills an application, and returns when it has ended. The reason joins its diagnostics.
func (c *Client) Kill(ctx context.Context, id ApplicationID, reason string) error {
	request := &yarnpb.KillApplicationRequest{ApplicationId: yarnpb.FromApplication(id), Diagnostics: &reason}
	return c.rm.untilConfirmed(ctx, func() (bool, error) {
		response, err := call(ctx, c.rm, yarnpb.ForceKillApplication, request)
		if !response.GetIsKillCompleted() {
			return false, err
		}
		report, err := c.Report(ctx, id) // Apache confirms an unmanaged application's end in advance
		return report.State.Final(), err
	})
}

// Nodes lists the nodes that are in one of the states, or all nodes if no state is given.
func (c *Client) Nodes(ctx context.Context, states ...NodeState) ([]Node, error) {
	request := &yarnpb.GetClusterNodesRequest{}
	for _, state := range states {
		number, ok := yarnpb.NodeState_value[nodeStatePrefix+string(state)]
		if !ok {
			return nil, fmt.Errorf("%q is not a node state", state)
		}
		request.NodeStates = append(request.NodeStates, yarnpb.NodeState(number))
	}
	response, err := call(ctx, c.rm, yarnpb.GetClusterNodes, request)
	return nodesFrom(response.GetNodeReports()), err
}
