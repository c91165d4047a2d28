// Package audit records who has done what, and who was refused.
//
// A record is one line, whatever text users put in it. Records that need no
// token to cause are written at a bounded rate, and the next says how many were
// left out. No record holds a token's password.
package audit

import (
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ports"
)

var auditFile = conf.String("bobbin.rm.audit.file", "",
	"The file that gets the audit log, as a line of JSON for each event. By default the events go to the ResourceManager's own log.")

// maxText bounds each text of a record, in bytes.
const maxText = 1024

// Outcome is how an attempt went.
type Outcome string

// The outcomes.
const (
	Done   Outcome = "done"
	Denied Outcome = "denied"
	Failed Outcome = "failed"
)

// Event is something that a caller has tried.
type Event struct {
	Action string
	// User is empty if the caller has not authenticated.
	User string
	// Principal is empty unless the caller has used Kerberos.
	Principal    string
	From, Target string
	Outcome      Outcome
	Reason       string
	// Details are names and values in turn.
	Details []string
}

// Log is an audit log. It is safe for concurrent use.
type Log struct {
	out       *slog.Logger
	strangers ports.Throttle
}

// Open returns the log that c asks for. The daemon's log takes the records that no file does.
func Open(c *conf.Config, daemon *slog.Logger) (*Log, error) {
	path := auditFile.Get(c)
	if path == "" {
		return &Log{out: daemon}, nil
	}
	if err := appendTo(path, nil); err != nil {
		return nil, c.Invalid(auditFile.Name, err)
	}
	return &Log{out: slog.New(slog.NewJSONHandler(file{path, daemon}, nil))}, nil
}

// Record writes an event before it returns.
func (l *Log) Record(e Event) {
	var skipped int64
	if e.User == "" {
		var ok bool
		if skipped, ok = l.strangers.Allow(); !ok {
			return
		}
	}
	fields := append([]string{
		"action", e.Action, "outcome", string(e.Outcome), "user", e.User, "principal", e.Principal, "from", e.From, "target", e.Target, "reason", e.Reason,
	}, e.Details...)
	var attrs []any
	for i := 0; i+1 < len(fields); i += 2 {
		if fields[i+1] != "" {
			attrs = append(attrs, slog.String(fields[i], clip(fields[i+1])))
		}
	}
	if skipped > 0 {
		attrs = append(attrs, slog.Int64("unlogged", skipped))
	}
	l.out.Info("audit", attrs...)
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "..."
}

// file is opened for each record, so any tool can rotate it and no signal is needed.
type file struct {
	path   string
	daemon *slog.Logger
}

func (f file) Write(record []byte) (int, error) {
	err := appendTo(f.path, record)
	if err != nil {
		f.daemon.Error("cannot write to the audit log", "error", err, "record", string(record))
	}
	return len(record), err
}

func appendTo(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}
