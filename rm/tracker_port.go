package rm

import (
	"context"
	"errors"
	"io"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/bobbin/bobbin/internal/thrift/adminapi"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/rm/internal/monitor"
)

// serveTracker serves the port of nodes and operators in a term.
func serveTracker(p port, tracker nodeapi.NodeTracker, admin adminapi.Admin, state *monitor.Monitor, options thriftrpc.ServerOptions) io.Closer {
	services := thrift.NewTMultiplexedProcessor()
	services.RegisterDefault(nodeapi.NewNodeTrackerProcessor(tracker))
	services.RegisterProcessor(adminapi.Service, adminapi.NewAdminProcessor(admin))
	services.RegisterProcessor(nodeapi.RoleService, nodeapi.NewRoleProcessor(activeRole{state}))
	return thriftrpc.Serve(p, services, options)
}

// refuseTracker serves that port on a standby, which says only what it is.
func refuseTracker(p port, options thriftrpc.ServerOptions) io.Closer {
	role := nodeapi.NewRoleProcessor(standbyRole{})
	services := thrift.NewTMultiplexedProcessor()
	services.RegisterDefault(refuser{role})
	services.RegisterProcessor(adminapi.Service, refuser{role})
	services.RegisterProcessor(nodeapi.RoleService, role)
	return thriftrpc.Serve(p, services, options)
}

// activeRole implements nodeapi.Role for a term, which answers nothing once the store may be another's.
type activeRole struct{ state *monitor.Monitor }

func (r activeRole) IsActive(context.Context) (bool, error) {
	r.state.AwaitStored(0)
	return true, nil
}

// standbyRole implements nodeapi.Role.
type standbyRole struct{}

func (standbyRole) IsActive(context.Context) (bool, error) { return false, nil }

// refuser answers any call with the word that this is a standby.
type refuser struct{ thrift.TProcessor }

func (refuser) Process(ctx context.Context, in, out thrift.TProtocol) (bool, thrift.TException) {
	method, _, sequence, err := in.ReadMessageBegin(ctx)
	if err == nil {
		refusal := thrift.NewTApplicationException(thrift.UNKNOWN_APPLICATION_EXCEPTION, "this ResourceManager is a standby")
		err = errors.Join(out.WriteMessageBegin(ctx, method, thrift.EXCEPTION, sequence), refusal.Write(ctx, out), out.WriteMessageEnd(ctx), out.Flush(ctx))
	}
	return err == nil, thrift.WrapTException(err)
}
