package sasl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
)

// maxDigestMessage is RFC 2831's limit.
const maxDigestMessage = 4096

var (
	directive = regexp.MustCompile(`(?s)^([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s",]*))\s*(?:,|$)`)
	escaped   = regexp.MustCompile(`(?s)\\(.)`)
	escaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// directives are a message's values, by name.
type directives map[string]string

// parseDirectives reads a list such as: realm="default", qop=auth.
func parseDirectives(message []byte) (directives, error) {
	if len(message) > maxDigestMessage {
		return nil, fmt.Errorf("a DIGEST-MD5 message of %d bytes is over the limit of %d", len(message), maxDigestMessage)
	}
	fields := directives{}
	for rest := string(message); ; {
		if rest = strings.TrimLeft(rest, ", \t\r\n"); rest == "" {
			return fields, nil
		}
		match := directive.FindStringSubmatch(rest)
		if match == nil {
			return nil, errors.New("malformed DIGEST-MD5 message")
		}
		fields[strings.ToLower(match[1])] = escaped.ReplaceAllString(match[2], "$1") + match[3]
		rest = rest[len(match[0]):]
	}
}

func (d directives) list(name string) []string { return conf.SplitList(d[name]) }

// levels returns those that the peer offers, or the one that it has chosen.
func (d directives) levels() (levels Levels) {
	for level := Authentication; level <= Privacy; level++ {
		if slices.Contains(d.list("qop"), qops[level]) {
			levels = append(levels, level)
		}
	}
	return levels.OrDefault()
}

// buffer is the size of the largest wrapped message that the peer takes.
func (d directives) buffer() int {
	if size, err := strconv.Atoi(d["maxbuf"]); err == nil {
		return size
	}
	return BufferSize
}

func quote(value string) string { return `"` + escaper.Replace(value) + `"` }
