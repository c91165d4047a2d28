package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm"
)

// overRPC measures a ResourceManager for a while. It gets a process of its own, so that its time, memory and
// descriptors are apart from the simulation's: serve returns the command that calls [Serve] on a directory.
func overRPC(ctx context.Context, shape clusterShape, length time.Duration, serve func(dir string) *exec.Cmd) (_ result, err error) {
	if err := checkDescriptors(shape); err != nil {
		return result{}, err
	}
	dir, err := os.MkdirTemp("", "bobbin-bench-")
	if err != nil {
		return result{}, err
	}
	defer os.RemoveAll(dir)
	secret := token.NewSecret()
	cfg, err := shape.configure(dir)
	if err = errors.Join(err, secret.Write(filepath.Join(dir, token.SecretFileName))); err != nil {
		return result{}, err
	}
	manager, err := startServer(serve(dir))
	if err != nil {
		return result{}, err
	}
	defer func() { err = errors.Join(err, manager.Close()) }()
	var addresses rm.Addresses
	if err := manager.ask(askAddresses, &addresses); err != nil {
		return result{}, err
	}
	keys.RMAddress.Set(cfg, addresses.Client)
	keys.RMSchedulerAddress.Set(cfg, addresses.Scheduler)
	keys.RMTrackerAddress.Set(cfg, addresses.Tracker)

	c := newCrowd(ctx, shape, cfg, secret)
	defer c.close()
	if err := c.fill(); err != nil {
		return result{}, err
	}
	return measure(c, manager, length)
}

func measure(c *crowd, manager *server, length time.Duration) (result, error) {
	r := result{clusterShape: c.shape}
	timed := func(phase func() error) (elapsed, busy time.Duration, err error) {
		var before, after time.Duration
		start := time.Now()
		err = errors.Join(manager.ask(askCPU, &before), phase(), manager.ask(askCPU, &after))
		return time.Since(start), after - before, err
	}
	if _, err := c.churn(length / 5); err != nil { // to warm up
		return r, err
	}
	elapsed, busy, err := timed(func() error { return c.rest(length / 5) })
	if err != nil {
		return r, err
	}
	r.RestingCores = busy.Seconds() / elapsed.Seconds()

	c.heartbeats.Store(0)
	r.Elapsed, r.Busy, err = timed(func() (err error) {
		r.latencies, err = c.churn(length)
		return err
	})
	if err != nil {
		return r, err
	}
	r.Allocations, r.Heartbeats = len(r.latencies), int(c.heartbeats.Load())
	slices.Sort(r.latencies)
	err = manager.ask(askMemory, &r.Memory)
	return r, err
}

func checkDescriptors(shape clusterShape) error {
	const spare = 200
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	if needed := shape.Nodes + shape.applications() + spare; uint64(needed) > limit.Cur {
		return fmt.Errorf("%d nodes and their masters need %d open files, and the limit is %d: raise `ulimit -n`, or simulate fewer nodes",
			shape.Nodes, needed, limit.Cur)
	}
	return nil
}
