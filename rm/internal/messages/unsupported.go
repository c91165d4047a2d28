package messages

import (
	"cmp"

	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
)

// These refuse, by name, the parts of a call that Bobbin cannot honour. Were they
// passed over, an application would wait for ever, or run where its user did not mean.

func unsupported(format string, args ...any) error {
	return ipc.Errorf(yarnpb.InvalidResourceRequest, "Bobbin does not support "+format, args...)
}

func checkSubmission(m *yarnpb.ApplicationSubmissionContext) error {
	if m.GetReservationId() != nil {
		return unsupported("reservations, and the application names one")
	}
	return cmp.Or(checkLabel(m.GetNodeLabelExpression()), checkResource(m.GetResource()))
}

// CheckAllocate refuses the parts of a master's call, other than its asks, that cannot be honoured.
func CheckAllocate(r *yarnpb.AllocateRequest) error {
	switch {
	case len(r.GetUpdateRequests()) > 0:
		return unsupported("changing a granted container (update_requests)")
	case len(r.GetSchedulingRequests()) > 0:
		return unsupported("placement constraints (scheduling_requests)")
	}
	return nil
}

func checkRequest(r *yarnpb.ResourceRequest) error {
	return cmp.Or(checkLabel(r.GetNodeLabelExpression()), checkResource(r.GetCapability()))
}

func checkLabel(label string) error {
	if label != "" {
		return unsupported("node labels, and the request asks for %q", label)
	}
	return nil
}

func checkResource(r *yarnpb.Resource) error {
	for _, amount := range r.GetResourceValueMap() {
		if name := amount.GetKey(); name != "memory-mb" && name != "vcores" && amount.GetValue() > 0 {
			return unsupported("resources other than memory and vcores, and the request asks for %q", name)
		}
	}
	return nil
}
