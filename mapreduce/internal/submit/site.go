package submit

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/roles"
	"github.com/bobbin/bobbin/rm/client"
)

var masterVcores = conf.Int("yarn.app.mapreduce.am.resource.cpu-vcores", 0,
	"The cores of the master's container. It mostly waits, so it needs none; on Apache YARN it gets at least 1.")

// lookupTimeout is ample for a name of this machine.
const lookupTimeout = time.Second

// site is what the ResourceManager says of its cluster.
type site struct {
	application ids.Application
	largest     client.Resource // container
	nodes       []client.Node
	bobbin      bool
}

func survey(ctx context.Context, rm *client.Client) (s site, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.application, s.largest, err = rm.NewApplication(ctx)
		return err
	})
	group.Go(func() (err error) {
		s.nodes, err = rm.Nodes(ctx, client.NodeRunning)
		return err
	})
	group.Go(func() (err error) {
		s.bobbin, err = rm.IsBobbin(ctx)
		return err
	})
	err = group.Wait()
	return s, err
}

// hostElsewhere returns a node that is not on this machine, or "" if all are.
func (s site) hostElsewhere(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	own, _ := net.InterfaceAddrs() // without them, only loopback counts as this machine
	isOwn := func(ip net.IP) bool {
		return ip.IsLoopback() || slices.ContainsFunc(own, func(address net.Addr) bool {
			network, ok := address.(*net.IPNet)
			return ok && network.IP.Equal(ip)
		})
	}
	for _, node := range s.nodes {
		if ips, _ := net.DefaultResolver.LookupIP(ctx, "ip", node.ID.Host); !slices.ContainsFunc(ips, isOwn) {
			return node.ID.Host
		}
	}
	return ""
}

// fit sizes the job's containers. A default shrinks to what the cluster can
// give; a size that the user chose and the cluster cannot give is refused.
func (s site) fit(cfg *conf.Config) error {
	floorMB, floorVcores := 1, 0
	if !s.bobbin {
		floorMB, floorVcores = client.ApacheMinimumMB, 1
	}
	room, where := s.largest, "the cluster's largest container has"
	if len(s.nodes) == 0 && s.bobbin {
		// Its limits follow its nodes, and the job can wait for the first.
		room = client.Resource{MemoryMB: max(room.MemoryMB, client.ApacheMinimumMB), VCores: max(room.VCores, 1)}
	}
	if len(s.nodes) == 1 && !isChosen(cfg, roles.MasterMemoryMB, floorMB) {
		roles.MasterMemoryMB.Set(cfg, min(roles.MasterMemoryMB.Get(cfg), int(s.nodes[0].Capacity.MemoryMB/4)))
	}
	masterMB, err := fitKey(cfg, roles.MasterMemoryMB, floorMB, int(room.MemoryMB), where)
	if err != nil {
		return err
	}
	masterCores, err := fitKey(cfg, masterVcores, floorVcores, int(room.VCores), where)
	if err != nil {
		return err
	}
	if len(s.nodes) == 1 {
		capacity := s.nodes[0].Capacity
		if left := capacity.MemoryMB - int64(masterMB); left < room.MemoryMB {
			room.MemoryMB, where = left, "beside the job's master, the cluster's only node has"
		}
		if s.bobbin { // by default Apache YARN does not count cores
			room.VCores = min(room.VCores, capacity.VCores-int32(masterCores))
		}
	}
	for _, key := range []conf.Key[int]{keys.MapMemoryMB, keys.ReduceMemoryMB} {
		if _, err := fitKey(cfg, key, floorMB, int(room.MemoryMB), where); err != nil {
			return err
		}
	}
	for _, key := range []conf.Key[int]{keys.MapVcores, keys.ReduceVcores} {
		if _, err := fitKey(cfg, key, floorVcores, int(room.VCores), where); err != nil {
			return err
		}
	}
	return nil
}

// isChosen reports whether the user set a size. As in Hadoop, -1 or no memory at all leaves the choice to the framework.
func isChosen(cfg *conf.Config, key conf.Key[int], floor int) bool {
	if key.Get(cfg) < min(floor, 1) {
		cfg.Unset(key.Name)
	}
	return key.IsSet(cfg)
}

// fitKey brings a size between floor and limit, and returns it.
func fitKey(cfg *conf.Config, key conf.Key[int], floor, limit int, where string) (int, error) {
	chosen := isChosen(cfg, key, floor)
	size := key.Get(cfg)
	if !chosen {
		size = min(size, max(limit, 1))
	}
	if size = max(size, floor); size > limit {
		return 0, fmt.Errorf("no node can run this job: it needs %s = %d (from %s), but %s %d",
			key.Name, size, cfg.Origin(key.Name), where, max(limit, 0))
	}
	if size != key.Get(cfg) {
		key.Set(cfg, size)
	}
	return size, nil
}
