// Package trial runs a program's tasks one after another in this process, for tests.
// They read and write real files, and shuffle through a real service on loopback.
package trial

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
	"github.com/bobbin/bobbin/mrappmaster/task"
	"github.com/bobbin/bobbin/nm/auxservice"
	"github.com/bobbin/bobbin/shuffle"
)

// maps is how many maps an input is cut for, so that what depends on the cuts shows.
const maps = 3

var jobID = ids.Job{ClusterTime: 1, Seq: 1}

// Run runs a job on files with the given contents, and returns its output files and counters.
func Run(ctx context.Context, job program.Program, c *conf.Config, inputs []string) (map[string]string, counters.Values, error) {
	dir, err := os.MkdirTemp("", "bobbin-trial")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	output := filepath.Join(dir, "result")
	if err := errors.Join(writeInputs(c, dir, inputs), os.Mkdir(output, 0o700)); err != nil {
		return nil, nil, err
	}
	keys.OutputDir.Set(c, hdfsclient.LocalPath(output).String())
	if !split.Maps.IsSet(c) {
		split.Maps.Set(c, maps)
	}
	env := program.Env{Conf: c, FS: hdfsclient.New(c, hdfsclient.Options{})}
	defer env.FS.Close()
	values, err := runTasks(ctx, job, env, program.Dirs{Output: hdfsclient.LocalPath(output), Local: []string{dir}})
	if err != nil {
		return nil, nil, err
	}
	files, err := readTree(os.DirFS(output))
	return files, values, err
}

func writeInputs(c *conf.Config, dir string, contents []string) error {
	var paths []string
	for i, text := range contents {
		path := filepath.Join(dir, fmt.Sprintf("input-%d", i))
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
		paths = append(paths, hdfsclient.LocalPath(path).String())
	}
	program.SetInputs(c, paths)
	return nil
}

func readTree(tree fs.FS) (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := fs.ReadFile(tree, path)
		files[path] = string(contents)
		return err
	})
}

func runTasks(ctx context.Context, job program.Program, env program.Env, dirs program.Dirs) (counters.Values, error) {
	if err := job.Check(ctx, env); err != nil {
		return nil, err
	}
	plan, err := job.Plan(ctx, env, task.Cluster{Nodes: 1, Workers: 1})
	if err != nil {
		return nil, err
	}
	secret := []byte(rand.Text())
	service, address, err := startService(secret, dirs.Local)
	if err != nil {
		return nil, err
	}
	defer service.Close()

	values := counters.Values{}
	var outputs []task.MapOutput
	for i := range len(plan.Splits) + plan.Reducers {
		attempt := &task.Attempt{
			ID:            ids.TaskAttempt{Task: ids.Task{Job: jobID, Type: ids.Map, Index: int32(i)}},
			MasterAttempt: 1, Maps: len(plan.Splits), Reducers: plan.Reducers, Shared: plan.Shared, MemoryMB: keys.MapMemoryMB.Get(env.Conf),
		}
		if i < len(plan.Splits) {
			attempt.Split, outputs = plan.Splits[i].Data, append(outputs, task.MapOutput{Attempt: attempt.ID, Address: address})
		} else {
			attempt.ID.Task.Type, attempt.ID.Task.Index = ids.Reduce, int32(i-len(plan.Splits))
			attempt.Shuffle = &finishedMaps{secret, outputs}
		}
		if _, err := job.Run(ctx, env, attempt, dirs); err != nil {
			return nil, explain(attempt.ID.Task, err)
		}
		values.Merge(attempt.Counters.Values())
	}
	return values, nil
}

func explain(id ids.Task, err error) error {
	err = fmt.Errorf("%s %d: %w", id.Type, id.Index, err)
	if failure, ok := errors.AsType[*task.Failure](err); ok && failure.Input+failure.Stack != "" {
		return fmt.Errorf("%w\ninput: %s\n%s", err, failure.Input, failure.Stack)
	}
	return err
}

func startService(secret []byte, dirs []string) (auxservice.Service, string, error) {
	onLoopback := func(int) (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }
	service, err := shuffle.Start(auxservice.Node{Conf: conf.New(), Listen: onLoopback, Log: slog.Default()})
	if err != nil {
		return nil, "", err
	}
	if err := service.AddApplication(auxservice.Application{ID: jobID.App(), Dirs: dirs, Data: token.Token{Password: secret}.Marshal()}); err != nil {
		return nil, "", errors.Join(err, service.Close())
	}
	return service, fmt.Sprintf("127.0.0.1:%d", binary.BigEndian.Uint32(service.Metadata())), nil
}

// finishedMaps is a task.Shuffle once every map is done.
type finishedMaps struct {
	secret []byte
	untold []task.MapOutput
}

func (f *finishedMaps) Secret() []byte { return f.secret }

func (f *finishedMaps) Next(ctx context.Context) ([]task.MapOutput, error) {
	if outputs := f.untold; outputs != nil {
		f.untold = nil
		return outputs, nil
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

func (*finishedMaps) Unfetchable(_ context.Context, _ task.MapOutput, cause error) error {
	return cause
}
