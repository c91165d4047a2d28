package run

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/rm/client"
)

const (
	masterMB      = 256
	maxNameLength = 200
	// endTimeout bounds each wait for the ResourceManager once there is no more to run.
	endTimeout = 20 * time.Second
	// longWait is how long containers are waited for before the user hears why.
	longWait = 3 * time.Second
)

type submitter struct {
	Options
	command Command
	secret  []byte
}

func (s *submitter) submit(ctx context.Context) error {
	bobbin, err := s.RM.IsBobbin(ctx)
	if err != nil {
		return err
	}
	size := client.Resource{MemoryMB: masterMB}
	if !bobbin {
		size = client.Resource{MemoryMB: client.ApacheMinimumMB, VCores: 1}
		s.command.Resource.MemoryMB = max(s.command.Resource.MemoryMB, client.ApacheMinimumMB)
	}
	master := launch(s.Program, masterVariable, s.Conf, s.secret)
	master.Files = map[string]client.LocalResource{s.Program: s.Files[s.Program], s.Conf: s.Files[s.Conf]}
	var uses []hdfsclient.Path
	for _, file := range s.Files {
		path, err := hdfsclient.ParsePath(file.URL)
		if err != nil {
			return err
		}
		uses = append(uses, path)
	}
	// Were this call cut short, nobody would know whether there is an application to kill.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endTimeout)
	defer cancel()
	return s.RM.Submit(ctx, client.Application{
		// The arguments may hold secrets, so the name leaves them out.
		ID: s.ID, Name: fmt.Sprintf("%.*s", maxNameLength, strings.ToValidUTF8(s.command.Args[0], "?")), Type: "RUN", Queue: s.Queue,
		Master: master, Uses: uses, Resource: size, MaxAttempts: 1,
	})
}

// follow connects to the master once it is up, and prints its events.
func (s *submitter) follow(ctx context.Context) (status int, err error) {
	report, err := s.watch(ctx, func(r client.Report) bool { return r.State == client.Running && r.Port > 0 })
	if err != nil {
		return 0, err
	}
	address := net.JoinHostPort(report.Host, strconv.Itoa(report.Port))
	master, err := dial(ctx, address, s.secret, greeting{Request: &request{s.command, s.Program, s.Files}})
	if err != nil {
		return 0, fmt.Errorf("reaching the master of %v: %w", s.ID, err)
	}
	defer master.Close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	context.AfterFunc(ctx, func() { _ = master.Close() })
	go func() { // a master whose machine is lost does not hang up
		if report, err := s.watch(ctx, func(client.Report) bool { return false }); report.State.Final() {
			cancel(err)
		}
	}()

	printed := make(chan error, 1)
	var first int
	go func() { printed <- s.print(master, &first) }()
	select { // printing may be stuck on a reader that has stopped
	case err = <-printed:
		status = first
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	if errors.Is(err, errMasterLost) {
		if report := s.awaitEnd(ctx); report.State.Final() {
			return 0, endedEarly(report)
		}
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
	}
	return status, err
}

var errMasterLost = errors.New("the connection to the master broke")

// print passes output on until every task has ended, and notes the first status that is not 0.
func (s *submitter) print(master *channel, first *int) error {
	out := newPrinter(s.Stdout, s.Stderr, s.command.Containers, s.Label)
	for left := s.command.Containers; left > 0; {
		e, err := receive[event](master)
		if err != nil {
			return fmt.Errorf("%w: %w", errMasterLost, err)
		}
		if e.End == nil {
			err = out.write(e.Task, e.Output)
		} else {
			left--
			err = out.end(e.Task)
			if e.End.Status != 0 {
				s.Notify(e.End.sentence(e.Task))
			}
			if *first == 0 {
				*first = e.End.Status
			}
		}
		if errors.Is(err, syscall.EPIPE) {
			err = ErrUnread
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// watch returns the first report that is wanted. The application's end is an error.
func (s *submitter) watch(ctx context.Context, wanted func(client.Report) bool) (last client.Report, _ error) {
	stop := func() bool { return false }
	defer func() { stop() }()
	waiting := false
	for report, err := range s.RM.Watch(ctx, s.ID) {
		if err != nil || wanted(report) {
			return report, err
		}
		if waits := report.Waits; (len(waits) > 0) != waiting {
			stop()
			if waiting = !waiting; waiting {
				stop = time.AfterFunc(longWait, func() { s.Notify(strings.Join(waits, "; ")) }).Stop
			}
		}
		last = report
	}
	return last, endedEarly(last)
}

// awaitEnd returns the application's last report, or an earlier one if that is long in coming.
func (s *submitter) awaitEnd(ctx context.Context) client.Report {
	ctx, cancel := context.WithTimeout(ctx, endTimeout)
	defer cancel()
	report, _ := s.watch(ctx, func(r client.Report) bool { return r.State.Final() })
	return report
}

func endedEarly(r client.Report) error {
	return fmt.Errorf("%v has ended as %s: %s", r.ID, r.Outcome, strings.TrimSpace(r.Diagnostics))
}
