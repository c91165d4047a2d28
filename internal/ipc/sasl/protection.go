package sasl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
)

// Level is how well the bytes that follow an exchange are protected.
type Level int

// The levels. Each includes those before it.
const (
	Authentication Level = iota // not at all
	Integrity                   // signed
	Privacy                     // encrypted
)

var levelNames = []string{"authentication", "integrity", "privacy"}

func (l Level) String() string { return levelNames[l] }

// Levels are those that one end accepts, the one that it prefers first. None stands for Authentication.
type Levels []Level

// LevelsKey declares a key that lists levels.
func LevelsKey(name, help string) conf.Key[Levels] {
	return conf.Parsed(name, "list of "+strings.Join(levelNames, ", "), parseLevels, help)
}

func parseLevels(text string) (levels Levels, err error) {
	for _, name := range conf.SplitList(text) {
		level := slices.Index(levelNames, strings.ToLower(name))
		if level < 0 {
			return nil, fmt.Errorf("want one or more of %s", strings.Join(levelNames, ", "))
		}
		levels = append(levels, Level(level))
	}
	return levels, nil
}

func (ls Levels) String() string {
	var names []string
	for _, level := range ls {
		names = append(names, level.String())
	}
	return strings.Join(names, ",")
}

// OrDefault spells out what no levels stand for.
func (ls Levels) OrDefault() Levels {
	if len(ls) == 0 {
		return Levels{Authentication}
	}
	return ls
}

// Agree returns the first of a client's levels that the server offers, or a [MismatchError].
func (ls Levels) Agree(offered Levels) (Level, error) {
	for _, level := range ls.OrDefault() {
		if slices.Contains(offered, level) {
			return level, nil
		}
	}
	return 0, MismatchError{Client: ls.OrDefault(), Server: offered}
}

// MismatchError says that two ends have no level in common.
type MismatchError struct{ Client, Server Levels }

func (m MismatchError) Error() string {
	return fmt.Sprintf("the server offers the protection %q, and the client takes only %q", m.Server, m.Client)
}

// Layer protects the messages of one connection, which must stay in order.
// One call of Wrap and one of Unwrap may run at a time.
type Layer interface {
	Level() Level
	// MaxMessage is the size of the largest message that the peer has agreed to take.
	MaxMessage() int
	// Wrap appends a message, protected, to dst.
	Wrap(dst, message []byte) []byte
	// Unwrap checks and returns the peer's next message. It may overwrite its argument.
	Unwrap(wrapped []byte) ([]byte, error)
}

const (
	// BufferSize is the size of wrapped message that each end says it takes.
	BufferSize = 64 << 10
	// MaxOverhead is more than any layer adds to a message.
	MaxOverhead = 128
)

// MaxMessage returns what fits in a peer's buffer. It is never so little that a peer could make each byte a message.
func MaxMessage(peerBuffer int) int { return min(max(peerBuffer, 1<<10), BufferSize) - MaxOverhead }
