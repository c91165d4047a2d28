package mapreduce

import (
	"errors"
	"fmt"
	"sync"

	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/roles"
	"github.com/bobbin/bobbin/nm"
)

// registry holds the jobs that were given to Init. It is nil until then.
var registry struct {
	sync.Mutex
	jobs map[string]Job
}

// Init must be the first call in main, or in TestMain, of a program that runs
// jobs; [Main] and [MainFunc] make it themselves. Pass it every job that the
// program may run.
//
// The program's own binary is what the cluster starts as master and workers.
// In such a process Init does that work, and never returns.
func Init(jobs ...Job) {
	nm.SuperviseIfAsked()
	byName := map[string]Job{}
	for _, job := range jobs {
		name := program.Of(job).Name()
		if byName[name] != nil {
			panic(fmt.Sprintf("mapreduce.Init: two jobs are named %q", name))
		}
		byName[name] = job
	}
	registry.Lock()
	again := registry.jobs != nil
	registry.jobs = byName
	registry.Unlock()
	if again {
		panic("mapreduce.Init was called twice: workers would never see the second call, so pass every job to the first")
	}
	roles.PlayIfAsked(findProgram)
}

var errNoInit = errors.New("call mapreduce.Init, with every job, at the top of main or TestMain: " +
	"that is where this program becomes a job's master and workers")

func checkInit() error {
	registry.Lock()
	defer registry.Unlock()
	if registry.jobs == nil {
		return errNoInit
	}
	return nil
}

// registered returns a job's program, if that is the one that workers will find by its name.
func registered(job Job) (program.Program, error) {
	name := program.Of(job).Name()
	registry.Lock()
	known := registry.jobs[name]
	registry.Unlock()
	if known != nil && known != job {
		return nil, fmt.Errorf("job %q is not the one of that name that was passed to mapreduce.Init, which workers would run: "+
			"define the job once, and give it parameters for what differs", name)
	}
	return findProgram(name)
}

func findProgram(name string) (program.Program, error) {
	registry.Lock()
	defer registry.Unlock()
	if job, ok := registry.jobs[name]; ok {
		return program.Of(job), nil
	}
	return nil, fmt.Errorf("job %q is unknown to workers: pass it to mapreduce.Init", name)
}
