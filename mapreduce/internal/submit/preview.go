package submit

import (
	"context"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/roles"
	"github.com/bobbin/bobbin/mrappmaster"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

// Preview checks a job as Submit does, and then plans it here. It writes nothing.
func (s Submitter) Preview(ctx context.Context, prog program.Program, cfg *conf.Config) (mrappmaster.Preview, error) {
	plan, err := s.check(ctx, prog, cfg)
	if err != nil {
		return mrappmaster.Preview{}, err
	}
	nodes := plan.site.nodes
	if !plan.site.bobbin { // by default Apache YARN counts only memory
		for i := range nodes {
			nodes[i].Capacity.VCores = int32(nodes[i].Capacity.MemoryMB / client.ApacheMinimumMB * int64(max(keys.MapVcores.Get(cfg), 1)))
		}
	}
	planner := func(ctx context.Context, cluster task.Cluster) (task.Plan, error) {
		return prog.Plan(ctx, program.Env{Conf: cfg, FS: s.FS}, cluster)
	}
	return mrappmaster.NewPreview(ctx, cfg, planner, nodes, masterSize(cfg))
}

func masterSize(cfg *conf.Config) client.Resource {
	return client.Resource{MemoryMB: int64(roles.MasterMemoryMB.Get(cfg)), VCores: int32(masterVcores.Get(cfg))}
}
