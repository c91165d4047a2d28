package streaming

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/interrupt"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
)

// Job runs every Streaming job. A program that calls [Main] must pass it to [mr.Init].
var Job mr.Job = program.NewHandle(job{})

// Hadoop's exit codes.
const (
	exitFailed       = 1 // the arguments are wrong, or the job failed
	exitMissingFile  = 2 // a -cacheFile or -cacheArchive
	exitNotSubmitted = 5 // for any other reason, such as a missing input or an existing output
)

// Main runs a job from Hadoop Streaming's arguments, and returns Hadoop's exit
// code. The flags, which may come in any order, add to options.
func Main(ctx context.Context, options mr.Options, args []string, stdout, stderr io.Writer) int {
	if options.Progress == nil {
		options.Progress = stderr
	}
	code, err := newCommandLine(options).run(ctx, args, stdout, stderr)
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintf(stderr, "streaming: %v\nStreaming Command Failed!\n", err)
	if ctx.Err() != nil {
		return interrupt.ExitCode(ctx, err)
	}
	return code
}

func (l *commandLine) run(ctx context.Context, args []string, stdout, stderr io.Writer) (exitCode int, err error) {
	if err := l.parse(args); err != nil {
		return exitFailed, fmt.Errorf("%w\nTry -help for more information", err)
	}
	if l.help {
		_, err := io.WriteString(stdout, Usage())
		return exitFailed, err
	}
	c, err := l.options.Load()
	if err != nil {
		return exitFailed, err
	}
	s, err := newSpec(c)
	if err != nil {
		return exitFailed, err
	}
	doubts, err := s.checkScripts(c)
	if err != nil {
		return exitFailed, err
	}
	for _, warning := range slices.Concat(l.warnings, s.contradictions(c), doubts) {
		_, _ = fmt.Fprintf(stderr, "streaming: warning: %s\n", warning)
	}
	if l.verbose {
		for name, value := range c.All() {
			_, _ = fmt.Fprintf(stdout, "STREAM: %s=%s\n", name, value)
		}
	}

	session, err := mr.Connect(ctx, l.options)
	if err != nil {
		return exitNotSubmitted, err
	}
	_, err = session.Run(ctx, Job, mr.Args{Inputs: l.inputs, Output: l.output, Background: l.background})
	err = mr.IgnoreDryRun(err)
	return exitCodeOf(err), errors.Join(err, session.Close())
}

func exitCodeOf(err error) int {
	_, ran := errors.AsType[*mr.JobError](err)
	_, badInput := errors.AsType[inputError](err)
	switch {
	case ran:
		return exitFailed
	case !badInput && errors.Is(err, fs.ErrNotExist):
		return exitMissingFile
	}
	return exitNotSubmitted
}

// Usage is the command's help.
func Usage() string {
	flags := newCommandLine(mr.Options{}).flags.FlagUsages()
	flags = regexp.MustCompile(`(?m)^      --`).ReplaceAllString(flags, "       -")
	flags = regexp.MustCompile(`( value)?\[=true(\|false)?\]`).ReplaceAllStringFunc(flags, func(noise string) string {
		return strings.Repeat(" ", len(noise))
	})
	return `Run a job whose mapper and reducer are programs that read and print lines.

Usage:
  bobbin streaming -input PATH... -output DIR -mapper COMMAND [-reducer COMMAND] [flags]

Examples:
  bobbin streaming -input logs -output errors -mapper 'awk /ERROR/' -reducer NONE
  bobbin streaming -files map.py,sum.py -input books -output counts -mapper map.py -reducer sum.py

Flags go in any order, with one dash or two. Hadoop's deprecated ones work too.
` + flags
}
