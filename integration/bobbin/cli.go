// Package bobbin runs the bobbin command as its users do: built once, with each daemon and each job a process of
// its own. The package's tests are Bobbin's end-to-end tests, on real HDFS and Apache YARN.
package bobbin

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
)

// Build compiles the command into dir. Pass it to [hadoop.Main] or [hadoop.EnterSandbox], as it may need the network.
func Build(dir string) error {
	return BuildCommand(dir, "cmd/bobbin")
}

// BuildCommand compiles one of the module's commands into dir, statically as `make build` does.
func BuildCommand(dir, pkg string) error {
	cmd := exec.Command("go", "build", "-o", dir, "github.com/bobbin/bobbin/"+pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return nil
}

// built is the path of the binary that [Build] left in the sandbox.
var built = sync.OnceValues(func() (string, error) {
	if !hadoop.InSandbox() {
		return "", fmt.Errorf("%w: end-to-end runs need a sandbox", hadoop.ErrUnavailable)
	}
	return exec.LookPath(filepath.Join(os.TempDir(), "bobbin"))
})

// CLI runs the bobbin command. Copy one to change a field.
type CLI struct {
	Binary  string
	ConfDir string   // HADOOP_CONF_DIR, if not empty
	Env     []string // further NAME=value pairs
}

// NewCLI returns the command, with no configuration.
func NewCLI() (CLI, error) {
	binary, err := built()
	return CLI{Binary: binary}, err
}

// With returns c with more NAME=value pairs in its environment.
func (c CLI) With(env ...string) CLI {
	c.Env = slices.Concat(c.Env, env)
	return c
}

// Conf returns the command's configuration and token, for a client in this process.
func (c CLI) Conf() (*conf.Config, error) {
	cfg, err := conf.Load(c.ConfDir)
	for _, pair := range c.Env {
		if file, ok := strings.CutPrefix(pair, token.FileVariable+"="); ok && err == nil {
			keys.TokenFile.Set(cfg, file)
		}
	}
	return cfg, err
}

// Command prepares a run. The end of ctx interrupts it, as Ctrl-C would.
func (c CLI) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Binary, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	cmd.Env = append(hadoop.Environ(), c.Env...)
	if c.ConfDir != "" {
		cmd.Env = append(cmd.Env, "HADOOP_CONF_DIR="+c.ConfDir)
	}
	return cmd
}

// Run runs the command to its end. An error carries the output too.
func (c CLI) Run(ctx context.Context, args ...string) (Output, error) {
	out, err := c.Command(ctx, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("bobbin %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return Output(out), err
}

// Output is what a command printed, on both streams.
type Output string

// Counter returns the job's counter with a display name such as "Data-local map tasks", or 0 if it was not printed.
func (o Output) Counter(name string) int64 {
	match := regexp.MustCompile(`(?m)^\t\t` + regexp.QuoteMeta(name) + `=(\d+)$`).FindStringSubmatch(string(o))
	if match == nil {
		return 0
	}
	value, _ := strconv.ParseInt(match[1], 10, 64)
	return value
}
