// Package health judges a node by its disks and by the operator's script.
package health

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/nm/internal/disks"
)

// How often to call CheckDisks and CheckScript.
var (
	DiskInterval = conf.Duration("yarn.nodemanager.disk-health-checker.interval-ms", 5*time.Second, time.Millisecond,
		"How often a node checks its local and log directories.")
	ScriptInterval = conf.Duration("yarn.nodemanager.health-checker.interval-ms", 10*time.Minute, time.Millisecond,
		"How often the health script runs.")
)

var (
	scriptPath = conf.String("yarn.nodemanager.health-checker.script.path", "",
		"A program that makes the node unhealthy by printing a line that begins with ERROR.")
	scriptArgs = conf.List("yarn.nodemanager.health-checker.script.opts", nil,
		"The health script's arguments.")
	scriptTimeout = conf.Duration("yarn.nodemanager.health-checker.timeout-ms", 20*time.Minute, time.Millisecond,
		"How long the health script may run before the node counts as unhealthy.")
)

// Checker holds the node's health as of the last checks. It is safe for concurrent use.
type Checker struct {
	conf    *conf.Config
	log     *slog.Logger
	sets    []*disks.Set
	changed chan struct{}

	mu          sync.Mutex
	scriptFault string
	health      nodeapi.Health
}

// NewChecker fails if the script is missing.
func NewChecker(c *conf.Config, log *slog.Logger, sets ...*disks.Set) (*Checker, error) {
	if path := scriptPath.Get(c); path != "" {
		if _, err := exec.LookPath(path); err != nil {
			return nil, c.Invalid(scriptPath.Name, err)
		}
	}
	h := &Checker{conf: c, log: log, sets: sets, changed: make(chan struct{}, 1), health: nodeapi.Health{Healthy: true}}
	h.judge()
	return h, nil
}

// Current returns the health as the ResourceManager is told it.
func (h *Checker) Current() *nodeapi.Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	return new(h.health)
}

// Changed has a value when the ResourceManager should hear at once.
func (h *Checker) Changed() <-chan struct{} { return h.changed }

// CheckDisks takes directories out of service or puts them back.
func (h *Checker) CheckDisks() {
	for _, set := range h.sets {
		set.Check()
	}
	h.judge()
}

// CheckScript runs the script, if there is one.
func (h *Checker) CheckScript(ctx context.Context) {
	if scriptPath.Get(h.conf) == "" {
		return
	}
	fault := h.runScript(ctx)
	if ctx.Err() != nil {
		return
	}
	h.mu.Lock()
	h.scriptFault = fault
	h.mu.Unlock()
	h.judge()
}

func (h *Checker) judge() {
	h.mu.Lock()
	defer h.mu.Unlock()
	healthy, reasons := true, []string(nil)
	for _, set := range h.sets {
		enough, faults := set.Health()
		healthy, reasons = healthy && enough, append(reasons, faults...)
	}
	if h.scriptFault != "" {
		healthy, reasons = false, append(reasons, h.scriptFault)
	}
	if health := (nodeapi.Health{Healthy: healthy, Report: strings.Join(reasons, "; ")}); health != h.health {
		h.health = health
		h.log.Warn("health changed", "healthy", healthy, "report", health.Report)
		select {
		case h.changed <- struct{}{}:
		default:
		}
	}
}

// runScript returns what is wrong with the node, if anything. As on Apache YARN
// the exit code says nothing, so that a mistake in the script cannot stop a cluster.
func (h *Checker) runScript(ctx context.Context) (fault string) {
	path, timeout := scriptPath.Get(h.conf), scriptTimeout.Get(h.conf)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, scriptArgs.Get(h.conf)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a child that it leaves may hold the pipe
	output, err := cmd.Output()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Sprintf("the health script %s ran longer than %v (%s)", path, timeout, scriptTimeout.Name)
	}
	if cmd.ProcessState == nil {
		return fmt.Sprintf("the health script cannot be run: %v", err)
	}
	for line := range strings.Lines(string(output)) {
		if strings.HasPrefix(line, "ERROR") {
			return fmt.Sprintf("the health script %s says: %.1000s", path, strings.ToValidUTF8(strings.TrimSpace(line), "\uFFFD"))
		}
	}
	return ""
}
