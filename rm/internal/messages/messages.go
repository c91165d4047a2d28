// Package messages words the core's reports as YARN's messages, and reads those as its events.
//
// Java reads an absent field as null, so the messages here set zeros too.
package messages

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/core"
)

// faultClasses holds the Java class by which clients know each refusal.
var faultClasses = map[core.Fault]string{
	core.UnknownApplication: yarnpb.ApplicationNotFound,
	core.UnknownAttempt:     yarnpb.AttemptNotFound,
	core.UnknownContainer:   yarnpb.ContainerNotFound,
	core.NotRegistered:      yarnpb.MasterNotRegistered,
	core.OutOfTurn:          yarnpb.InvalidMasterRequest,
	core.BadRequest:         yarnpb.InvalidResourceRequest,
	core.BadRelease:         yarnpb.InvalidRelease,
}

// Handle serves a method, and gives the core's refusals their classes.
func Handle[Request, Response proto.Message](server *ipc.Server, method ipc.Method[Request, Response], serve func(context.Context, Request) (Response, error)) {
	method.Handle(server, func(ctx context.Context, request Request) (Response, error) {
		response, err := serve(ctx, request)
		if refused, ok := errors.AsType[*core.Error](err); ok {
			err = ipc.Errorf(cmp.Or(faultClasses[refused.Fault], ipc.Failure), "%s", refused.Message)
		}
		return response, err
	})
}

// Time gives 0 for what has not happened.
func Time(t time.Time) *int64 {
	if t.IsZero() {
		return new(int64(0))
	}
	return new(t.UnixMilli())
}
