package mapreduce

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/codec"
)

// Param is a value that differs from run to run. A program sets it in
// [Args].Params, and it reaches every task exactly. A person sets it with
// -D name=value: a string as it is, a duration as "90s", anything else as JSON.
type Param[T any] struct {
	name     string
	fallback T
	local    Local[T]
}

// NewParam declares a parameter, with the value that it has when it is not set.
// Call it once, in a package-level variable.
func NewParam[T any](name string, fallback T) *Param[T] {
	p := &Param[T]{name: name, fallback: fallback}
	p.local = PerTask(func(t *Task) (T, error) { return p.read(t.env.Conf) })
	declaredParams.Lock()
	defer declaredParams.Unlock()
	declaredParams.checks[name] = append(declaredParams.checks[name], func(c *conf.Config) error {
		_, err := p.read(c)
		return err
	})
	return p
}

// declaredParams has, by name, a check of each parameter's value. Two jobs may use one name for different types.
var declaredParams = struct {
	sync.Mutex
	checks map[string][]func(*conf.Config) error
}{checks: map[string][]func(*conf.Config) error{}}

// checkParams refuses a value on the command line that no parameter of its name can read.
// Otherwise a reducer's parameter would fail only after all the maps.
func checkParams(c *conf.Config) error {
	declaredParams.Lock()
	defer declaredParams.Unlock()
	for name, checks := range declaredParams.checks {
		reads := func(check func(*conf.Config) error) bool { return check(c) == nil }
		if c.Origin(name) == keys.CommandLine && !slices.ContainsFunc(checks, reads) {
			return checks[0](c)
		}
	}
	return nil
}

// Get returns the parameter's value in a task. It is cheap enough to call for every record.
func (p *Param[T]) Get(t *Task) T { return p.local.Get(t) }

// Setting is a parameter's value for one run.
type Setting struct {
	name, encoded string
	err           error
}

// exactPrefix comes before a parameter's name in the key that holds its binary form.
const exactPrefix = "bobbin.param."

// Is returns the Setting that gives the parameter a value.
func (p *Param[T]) Is(value T) Setting {
	encoded, err := codec.Marshal(value)
	return Setting{p.name, string(encoded), err}
}

func applySettings(c *conf.Config, settings []Setting) error {
	for _, s := range settings {
		if s.err != nil {
			return fmt.Errorf("parameter %s: %w", s.name, s.err)
		}
		c.SetLiteral(exactPrefix+s.name, s.encoded, "the job's parameters")
	}
	return nil
}

func (p *Param[T]) read(c *conf.Config) (value T, err error) {
	if encoded, ok := c.Lookup(exactPrefix + p.name); ok {
		return codec.Unmarshal[T]([]byte(encoded))
	}
	text, ok := c.Lookup(p.name)
	if !ok {
		return p.fallback, nil
	}
	if err := parseParam(text, &value); err != nil {
		return value, permanent(c.Invalid(p.name, err))
	}
	return value, nil
}

func parseParam(text string, into any) (err error) {
	switch into := into.(type) {
	case *time.Duration:
		*into, err = time.ParseDuration(text)
		return err
	case *[]byte:
		*into = []byte(text)
		return nil
	case encoding.TextUnmarshaler:
		return into.UnmarshalText([]byte(text))
	}
	value := reflect.ValueOf(into).Elem()
	if value.Kind() == reflect.String {
		value.SetString(text)
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(into); err == nil && decoder.More() {
		err = errors.New("more follows the value")
	}
	if err != nil {
		return fmt.Errorf("it is not of type %v: %w", value.Type(), err)
	}
	return nil
}

// isParam reports whether a name is that of a [Param], which may be one of Hadoop's.
func isParam(name string) bool {
	declaredParams.Lock()
	defer declaredParams.Unlock()
	return len(declaredParams.checks[name]) > 0
}
