package messages

import (
	"math"

	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/rm/internal/resource"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// ReadRequest reads one row of an ask.
func ReadRequest(r *yarnpb.ResourceRequest) (scheduler.Request, error) {
	return scheduler.Request{
		Key:    scheduler.Key{Priority: r.GetPriority().GetPriority(), RequestID: r.GetAllocationRequestId()},
		Place:  r.GetResourceName(),
		Size:   readResource(r.GetCapability()),
		Count:  int64(r.GetNumContainers()),
		Strict: !r.GetRelaxLocality(),
	}, checkRequest(r)
}

func readResource(r *yarnpb.Resource) resource.Amount {
	return resource.Amount{MemoryMB: r.GetMemory(), VCores: int64(r.GetVirtualCores())}
}

// Resource holds the vcores to what its field can hold.
func Resource(a resource.Amount) *yarnpb.Resource {
	return yarnpb.FromResource(a.MemoryMB, int32(min(a.VCores, math.MaxInt32)))
}

// ResourceTypes lists the two that there are.
func ResourceTypes() []*yarnpb.ResourceTypeInfo {
	countable := yarnpb.ResourceTypes_COUNTABLE.Enum()
	return []*yarnpb.ResourceTypeInfo{
		{Name: new("memory-mb"), Units: new("Mi"), Type: countable},
		{Name: new("vcores"), Units: new(""), Type: countable},
	}
}
