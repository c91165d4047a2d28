package ledger

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/internal/supervisor"
)

// Container is a container that was accepted and has not ended.
type Container struct {
	token.Container
	App *Application
	// Life ends when the container must stop.
	Life context.Context
	// Peak is the most resident memory that was measured, in bytes.
	Peak atomic.Int64

	stop     context.CancelCauseFunc
	starting sync.Mutex // held while its command is being started
	process  atomic.Pointer[supervisor.Process]
}

// Ending is how a container ended, or is to be said to have ended.
type Ending struct {
	Status      int32
	Diagnostics string
}

// stopError is an Ending as the cause of a context.
type stopError struct{ Ending }

func (e stopError) Error() string { return e.Diagnostics }

// Stop ends the container's Life. The first ending stands.
func (c *Container) Stop(e Ending) { c.stop(stopError{e}) }

// Stopped returns the ending that the container was told to have, if any.
func (c *Container) Stopped() (Ending, bool) {
	cause, ok := errors.AsType[stopError](context.Cause(c.Life))
	return cause.Ending, ok
}

// Start has a supervisor start the container's command.
func (c *Container) Start(p *supervisor.Process, spec supervisor.Spec) error {
	c.starting.Lock()
	defer c.starting.Unlock()
	err := p.Launch(spec)
	if err == nil {
		c.process.Store(p)
	}
	return err
}

// Process returns the container's supervisor once its command runs, and nil before.
func (c *Container) Process() *supervisor.Process { return c.process.Load() }

// Signal signals the container's command, if it runs.
func (c *Container) Signal(signal syscall.Signal) {
	c.starting.Lock() // the command runs a moment before the node hears so
	process := c.Process()
	c.starting.Unlock()
	if process != nil {
		_ = process.Signal(signal) // it may have ended
	}
}
