package roles

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mapreduce/internal/commit"
	"github.com/bobbin/bobbin/mapreduce/internal/engine"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mrappmaster"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

// MasterMemoryMB is the size of a master's container.
var MasterMemoryMB = conf.Int("yarn.app.mapreduce.am.resource.mb", 512,
	"The memory of the master's container, in MiB. On Apache YARN it is at least 1024.")

// Finder returns the program of a name, or an error that says how to register it.
type Finder func(name string) (program.Program, error)

// PlayIfAsked returns only if this process is neither a master nor a worker.
func PlayIfAsked(find Finder) {
	ticket, err := takeTicket()
	if ticket == nil && err == nil {
		return
	}
	if err == nil {
		err = play(context.Background(), *ticket, find)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func play(ctx context.Context, ticket Ticket, find Finder) error {
	if err := os.Setenv("HADOOP_USER_NAME", ticket.User); err != nil {
		return err
	}
	cfg := conf.New()
	if err := cfg.ReadFile(ConfLink); err != nil {
		return err
	}
	output, err := commit.OutputOf(cfg, ticket.Dir)
	if err != nil {
		return err
	}
	credentials, err := client.ContainerCredentials()
	if err != nil {
		return err
	}
	options := hdfsclient.Options{User: ticket.User, Credentials: &credentials, Host: os.Getenv("NM_HOST"), Patient: true}
	if ticket.Role == Worker {
		options.Anchor = output.Anchor()
	}
	p := player{ticket, find, program.Env{Conf: cfg, FS: hdfsclient.New(cfg, options)}, output}
	if ticket.Role == Master {
		return p.master(ctx)
	}
	return p.worker(ctx)
}

// player is what both roles know of their job.
type player struct {
	ticket Ticket
	find   Finder
	env    program.Env
	output commit.Output
}

func (p player) master(ctx context.Context) error {
	debug.SetMemoryLimit(int64(MasterMemoryMB.Get(p.env.Conf)) << 20 * 3 / 4)
	container, err := ids.ParseContainer(os.Getenv("CONTAINER_ID"))
	if err != nil {
		return err
	}
	workerTicket := p.ticket
	workerTicket.Role = Worker
	launch, err := workerTicket.Launch()
	if err != nil {
		return err
	}
	return mrappmaster.Run(ctx, mrappmaster.Options{
		Conf:      p.env.Conf,
		FS:        p.env.FS,
		Log:       slog.Default(),
		Dir:       p.ticket.Dir,
		Planner:   p.plan,
		Committer: p.output.Committer(p.env.FS, container.Attempt.Seq),
		Worker:    launch,
	})
}

// plan looks the program up itself, so that a missing one fails the job, with its reason.
func (p player) plan(ctx context.Context, cluster task.Cluster) (task.Plan, error) {
	prog, err := p.find(p.ticket.Program)
	if err != nil {
		return task.Plan{}, err
	}
	return prog.Plan(ctx, p.env, cluster)
}

func (p player) worker(ctx context.Context) error {
	prog, err := p.find(p.ticket.Program)
	if err != nil {
		return err
	}
	variables, err := newEnvironment(p.env.Conf)
	if err != nil {
		return err
	}
	local := conf.SplitList(os.Getenv("LOCAL_DIRS"))
	return mrappmaster.RunWorker(ctx, p.env.Conf, func(ctx context.Context, attempt *task.Attempt) (task.Result, error) {
		engine.FitProcess(p.env.Conf, attempt.MemoryMB)
		dirs := program.Dirs{Output: p.output.AttemptDir(attempt.ID), Local: local}
		leave := variables.enter(attempt)
		result, err := prog.Run(ctx, p.env, attempt, dirs)
		return result, cmp.Or(leave(), err)
	})
}
