// Package printable keeps what users have written from breaking a layout or driving the reader's terminal.
package printable

import (
	"strings"
	"unicode"
)

// OneLine puts a space in place of the control characters within a text, and drops those at its ends.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
