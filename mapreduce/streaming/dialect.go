package streaming

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/mapreduce/streaming/internal/script"
)

// dialect is how records become the lines that a script reads, and how the lines that it prints become records.
type dialect struct {
	readsKeyOnly, readsValueOnly bool
	inputSeparator               []byte
	noTrailingTab                bool

	printsKeyOnly   bool
	outputSeparator []byte
	keyFields       int
	// echoesSeparator means that a short line's last separator is the one that it was given, and no part of its key.
	echoesSeparator bool
}

func newDialect(c *conf.Config, keys dialectKeys) (d dialect, err error) {
	d = dialect{
		inputSeparator: []byte(keys.inputSeparator.Get(c)), noTrailingTab: noTrailingTab.Get(c),
		outputSeparator: []byte(keys.outputSeparator.Get(c)), keyFields: max(keys.keyFields.Get(c), 1),
	}
	if d.readsKeyOnly, err = isKeyOnly(c, keys.input); err == nil {
		d.printsKeyOnly, err = isKeyOnly(c, keys.output)
	}
	return d, err
}

func isKeyOnly(c *conf.Config, key conf.Key[string]) (bool, error) {
	switch mode := strings.ToLower(key.Get(c)); mode {
	case "text", "keyonlytext":
		return mode != "text", nil
	case "rawbytes", "typedbytes":
		return false, c.Invalid(key.Name, fmt.Errorf("-io %s is binary, and only text and keyonlytext are supported", mode))
	}
	return false, c.Invalid(key.Name, errors.New("-io is text or keyonlytext"))
}

// forCombiner adapts the reducer's dialect. Where one separator serves
// throughout, a combiner's lines are cut as the mapper's are, and so keep their
// keys. Otherwise they may not, and apart is true.
func (d dialect) forCombiner(mapper dialect) (combiner dialect, apart bool) {
	if d.readsKeyOnly || d.printsKeyOnly || mapper.printsKeyOnly ||
		!bytes.Equal(d.inputSeparator, d.outputSeparator) || !bytes.Equal(d.inputSeparator, mapper.outputSeparator) {
		return d, true
	}
	d.keyFields, d.echoesSeparator = mapper.keyFields, !d.noTrailingTab
	return d, false
}

// step returns the step that runs a command.
func (d dialect) step(role, command string, reads shape) step {
	run := func(a *attempt, in feed, out emit) error {
		dir, env, err := a.workplace()
		if err != nil {
			return err
		}
		s := script.Script{
			Role: role, Command: command, Dir: dir, Env: env, AnyExitCode: !exitIsFailure.Get(a.env.Conf),
			Progress: &a.Progress, Report: a.reporter(), Log: os.Stderr,
		}
		printed := new(tally) // for its padding: no counter shows it
		each := func(line []byte) error {
			printed.n++
			return out(d.cut(line))
		}
		if a.idle {
			each = func(line []byte) error {
				a.Counters.Add(counters.DiscardedBytes, int64(len(line)+1))
				return nil
			}
		}
		err = s.Run(a.ctx, func(stdin *script.Stdin) error { return in(d.writer(stdin, reads)) }, each)
		if !errors.Is(err, script.ErrUnread) {
			return err
		}
		if enough := mayStopAfter.Get(a.env.Conf); enough >= 0 && printed.n >= enough {
			return nil
		}
		// Not wrapped, or a mapper would take its combiner's failure for its own.
		return fmt.Errorf("%s\nif it is meant to, as head is, pass -D %s=0", err.Error(), mayStopAfter.Name)
	}
	return step{command: command, run: run, yields: shape{noValue: d.printsKeyOnly}}
}

// absentValue is how Java prints a value that is not there.
var absentValue = []byte("(null)")

func (d *dialect) writer(stdin *script.Stdin, reads shape) emit {
	separator := d.inputSeparator
	switch {
	case d.readsValueOnly:
		return func(_, value []byte) error { return stdin.WriteLine(nil, nil, value) }
	case d.readsKeyOnly:
		return func(key, _ []byte) error { return stdin.WriteLine(nil, nil, key) }
	case d.noTrailingTab:
		return func(key, value []byte) error {
			if len(value) == 0 {
				return stdin.WriteLine(nil, nil, key)
			}
			return stdin.WriteLine(key, separator, value)
		}
	case reads.noValue:
		return func(key, _ []byte) error { return stdin.WriteLine(key, separator, absentValue) }
	}
	return func(key, value []byte) error { return stdin.WriteLine(key, separator, value) }
}

// cut divides a printed line after its key's fields. A line with too few is all key.
func (d *dialect) cut(line []byte) (key, value []byte) {
	if d.printsKeyOnly {
		return line, nil
	}
	start := 0
	for range d.keyFields {
		var i int
		if len(d.outputSeparator) == 1 {
			i = bytes.IndexByte(line[start:], d.outputSeparator[0])
		} else {
			i = bytes.Index(line[start:], d.outputSeparator)
		}
		if i < 0 {
			if d.echoesSeparator {
				line = bytes.TrimSuffix(line, d.outputSeparator)
			}
			return line, nil
		}
		start += i + len(d.outputSeparator)
	}
	return line[:start-len(d.outputSeparator)], line[start:]
}
