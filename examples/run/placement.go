package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin/bobbin/rm/client"
)

// lastWords is how long output is still read from a container that has ended, whose machine may be lost.
const lastWords = 5 * time.Second

// The variables that tell a command which task it is.
const (
	indexVariable = "BOBBIN_RUN_INDEX"
	countVariable = "BOBBIN_RUN_COUNT"
)

// placement is a task in a container.
type placement struct {
	task
	container client.Container
	agent     chan *channel
	// ended is closed once status is set.
	ended  chan struct{}
	status client.ContainerStatus
}

// ending is how a task ended.
type ending struct {
	Host string
	// Status is the command's as a shell reports it, or [StatusCluster].
	Status int
	// Cause is the cluster's account of StatusCluster.
	Cause string
}

func (e ending) sentence(task int) string {
	if e.Cause != "" {
		return fmt.Sprintf("container %d on %s failed: %s", task, e.Host, e.Cause)
	}
	return fmt.Sprintf("container %d on %s exited with status %d", task, e.Host, e.Status)
}

// result is what became of a placement.
type result struct {
	task
	container client.Container
	ending    ending
	// untouched says that the cluster lost the container before the command could have started.
	untouched bool
}

func newPlacement(t task, container client.Container) *placement {
	return &placement{task: t, container: container, agent: make(chan *channel, 1), ended: make(chan struct{})}
}

func (p *placement) admit(agent *channel) bool {
	select {
	case p.agent <- agent:
		return true
	default:
		return false
	}
}

func (p *placement) complete(status client.ContainerStatus) {
	p.status = status
	close(p.ended)
}

// attend starts a placement's container, and passes its output on until it has ended.
func (m *master) attend(ctx context.Context, p *placement) result {
	r := result{task: p.task, container: p.container}
	spec := launch(m.Program, agentVariable, p.container.ID.String()+"@"+m.address, m.secret)
	spec.Files = m.Files
	if _, err := m.yarn.Start(ctx, p.container, spec); err != nil {
		r.ending, r.untouched = ending{Status: StatusCluster, Cause: err.Error()}, true
		return r
	}
	select {
	case <-p.ended:
		r.ending = endingOf(p.status, false)
		r.untouched = slices.Contains([]int32{client.ExitAborted, client.ExitPreempted, client.ExitDisksFailed}, p.status.ExitStatus)
	case agent := <-p.agent:
		go func() {
			<-p.ended
			_ = agent.SetReadDeadline(time.Now().Add(lastWords))
		}()
		whole := m.relay(p.number, agent)
		_ = agent.Close() // which lets the agent exit
		<-p.ended
		r.ending = endingOf(p.status, whole)
	}
	return r
}

// relay gives an agent its command, and reports whether all of the output came.
func (m *master) relay(number int, agent *channel) (whole bool) {
	env := slices.Concat(m.Env, []string{indexVariable + "=" + strconv.Itoa(number), countVariable + "=" + strconv.Itoa(m.Containers)})
	for err := agent.send(assignment{m.Args, env}); err == nil; {
		var output piece
		if output, err = receive[piece](agent); err != nil {
			break
		}
		if len(output.Data) == 0 {
			return true
		}
		err = m.submitter.send(event{Task: number, Output: output})
	}
	return false
}

// endingOf takes a container's status for the command's only if the agent saw the command out.
func endingOf(status client.ContainerStatus, whole bool) ending {
	if whole && status.ExitStatus >= 0 {
		return ending{Status: int(status.ExitStatus)}
	}
	return ending{Status: StatusCluster, Cause: cmp.Or(strings.TrimSpace(status.Diagnostics),
		fmt.Sprintf("it ended with status %d before all its output had arrived", status.ExitStatus))}
}
