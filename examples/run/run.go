package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/bobbin/bobbin/rm/client"
)

// maxContainers is the most containers of one run.
const maxContainers = 100_000

// StatusCluster is the status of a task that the cluster failed, as env and timeout have it for their own failures.
const StatusCluster = 125

// ErrUnread means that the reader of the output has gone, as head does.
var ErrUnread = errors.New("nothing reads the output")

// Command is what to run, and how often.
type Command struct {
	Args       []string // the program, then its arguments
	Env        []string // NAME=VALUE pairs, over the container's own
	Containers int
	Resource   client.Resource // of each
}

// Check refuses a command that cannot run on any cluster.
func (c Command) Check() error {
	switch {
	case len(c.Args) == 0:
		return errors.New("there is no command to run")
	case c.Containers < 1 || c.Containers > maxContainers:
		return fmt.Errorf("a run has from 1 to %d containers, not %d", maxContainers, c.Containers)
	case c.Resource.MemoryMB < 1 || c.Resource.VCores < 0:
		return fmt.Errorf("a container cannot have %v", c.Resource)
	}
	for _, pair := range c.Env {
		if strings.IndexByte(pair, '=') < 1 {
			return fmt.Errorf("the variable %q is not NAME=VALUE", pair)
		}
	}
	return nil
}

// Options says where a command runs, and where its output goes.
type Options struct {
	RM    *client.Client
	ID    client.ApplicationID
	Queue string
	// Files appear in each container's directory. Program names the one that
	// calls [PlayIfAsked], and Conf the cluster's configuration, as XML.
	Files         map[string]client.LocalResource
	Program, Conf string

	Stdout, Stderr io.Writer
	// Label begins each line with its task's number.
	Label bool
	// Notify is told of each task that fails, and why containers are long in coming.
	Notify func(sentence string)
}

// Run returns when every task has ended, with 0 or the status of the first that
// failed. After an error, or when ctx ends, it kills the application.
func Run(ctx context.Context, command Command, options Options) (status int, err error) {
	if err := command.Check(); err != nil {
		return 0, err
	}
	s := submitter{Options: options, command: command, secret: make([]byte, secretSize)}
	rand.Read(s.secret)
	if err := s.submit(ctx); err != nil {
		return 0, err
	}
	status, err = s.follow(ctx)
	if err == nil {
		s.awaitEnd(ctx) // so that whoever looks next finds the outcome
		return status, nil
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endTimeout)
	defer cancel()
	if killErr := s.RM.Kill(ctx, s.ID, err.Error()); killErr != nil {
		err = errors.Join(err, fmt.Errorf("killing %v: %w", s.ID, killErr))
	}
	return 0, err
}
