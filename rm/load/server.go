package load

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm"
)

// The questions that a server answers, each with a line of JSON.
const (
	askAddresses = "addresses"
	askCPU       = "cpu"
	askMemory    = "memory"
)

// Serve is the ResourceManager's side of a [Benchmark], for a process of its own. It runs
// one from the configuration in dir, and says what it costs, until questions ends.
func Serve(ctx context.Context, dir string, questions io.Reader, answers io.Writer) error {
	cfg, err := conf.Load(dir)
	if err != nil {
		return err
	}
	secret, err := token.LoadSecret(cfg)
	if err != nil {
		return err
	}
	manager, err := rm.Start(ctx, rm.Options{Conf: cfg, Secret: secret})
	if err != nil {
		return err
	}
	defer manager.Close()
	lines := bufio.NewScanner(questions)
	for lines.Scan() {
		var answer any
		switch lines.Text() {
		case askAddresses:
			answer = manager.Addresses()
		case askCPU:
			answer = processorTime()
		case askMemory:
			answer = liveMemory()
		}
		if err := json.NewEncoder(answers).Encode(answer); err != nil {
			return err
		}
	}
	return lines.Err()
}

// processorTime is what this process has used, the kernel's work for it included.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// liveMemory is the heap and the stacks that are left after a collection.
func liveMemory() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc + stats.StackInuse
}

// server is a process in [Serve].
type server struct {
	cmd       *exec.Cmd
	questions io.WriteCloser
	answers   *json.Decoder
}

func startServer(cmd *exec.Cmd) (*server, error) {
	cmd.Stderr = os.Stderr
	questions, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &server{cmd, questions, json.NewDecoder(answers)}, cmd.Start()
}

func (s *server) ask(question string, answer any) error {
	_, err := fmt.Fprintln(s.questions, question)
	if err = errors.Join(err, s.answers.Decode(answer)); err != nil {
		return fmt.Errorf("the ResourceManager's process has ended: %w", err)
	}
	return nil
}

func (s *server) Close() error { return errors.Join(s.questions.Close(), s.cmd.Wait()) }
