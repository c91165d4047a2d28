package mrappmaster

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/jobapi"
	"github.com/bobbin/bobbin/internal/thrift/taskapi"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/mrappmaster/internal/worker"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/rm/client"
)

// Options describe a job to its master.
type Options struct {
	Conf *conf.Config
	FS   *hdfsclient.Client
	Log  *slog.Logger // nil discards
	// Dir is the job's directory, which gets the journal and the clients' key.
	Dir       hdfsclient.Path
	Planner   task.Planner
	Committer task.Committer
	// Worker starts a process that calls [RunWorker]. The master adds what that needs to find it.
	Worker client.LaunchSpec

	now func() time.Time // the core's clock; nil for the true one
}

// Run is the master of the job whose container this process is in. It returns
// nil once the ResourceManager has the job's outcome, whatever that is. After an
// error, or when ctx ends, the job is left for the next master attempt.
func Run(ctx context.Context, options Options) error {
	container, err := ids.ParseContainer(os.Getenv("CONTAINER_ID"))
	if err != nil {
		return fmt.Errorf("a master must run in a YARN container: CONTAINER_ID: %w", err)
	}
	credentials, err := token.ReadFile(os.Getenv(token.FileVariable))
	if err != nil {
		return fmt.Errorf("reading the master's credentials: %w", err)
	}
	self := identity{container: container, host: os.Getenv("NM_HOST"), key: credentials.Secrets[jobapi.KeyName]}
	if millis, err := strconv.ParseInt(os.Getenv("APP_SUBMIT_TIME_ENV"), 10, 64); err == nil {
		self.submitted = time.UnixMilli(millis)
	}
	if len(self.key) == 0 {
		return fmt.Errorf("the master's credentials lack the secret %s", jobapi.KeyName)
	}
	return run(ctx, options, self, func(ctx context.Context, port int) (resourceManager, error) {
		return client.Register(ctx, options.Conf, client.Registration{Host: self.host, Port: port})
	})
}

// RunWorker has runner run the attempts that this container's master orders. It returns nil when the worker
// is let go, and an error when the master is gone. Attempts may still be running, so the process should then exit.
func RunWorker(ctx context.Context, c *conf.Config, runner task.Runner) error {
	credentials, err := token.ReadFile(os.Getenv(token.FileVariable))
	if err != nil {
		return fmt.Errorf("reading the worker's credentials: %w", err)
	}
	return worker.Serve(ctx, worker.Master{
		Address:   os.Getenv(taskapi.AddressEnv),
		Container: os.Getenv("CONTAINER_ID"),
		Key:       credentials.Secrets[taskapi.KeyName],
		Timeout:   masterTimeout.Get(c),
		Logs:      []io.Writer{os.Stdout, os.Stderr},
	}, runner)
}

// identity is who and where a master is.
type identity struct {
	container ids.Container
	host      string
	key       jobKey
	submitted time.Time // of the job; zero if the cluster does not say
}

func run(ctx context.Context, options Options, self identity, register func(context.Context, int) (resourceManager, error)) error {
	listener, err := client.Listen(options.Conf, self.host)
	if err != nil {
		return fmt.Errorf("opening the master's port: %w", err)
	}
	m := newMaster(ctx, options, self, listener)
	defer m.close()
	m.background(m.prepare)
	m.background(m.storeKey)
	rm, err := register(ctx, m.port)
	if err != nil {
		return err
	}
	defer rm.Close()
	return m.lead(rm)
}
