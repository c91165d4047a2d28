package token

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/bobbin/bobbin/internal/writable"
)

// KindHDFS is the kind of a NameNode's delegation token.
const KindHDFS = "HDFS_DELEGATION_TOKEN"

// Delegation is what a NameNode's token claims. Only that NameNode can tell whether it is true.
type Delegation struct {
	Owner string // a principal
	// Renewer is a user's short name, or empty if nobody may renew the token.
	Renewer string
	// MaxDate is when the token ends, however often it is renewed.
	MaxDate time.Time
}

// ReadDelegation reads the identifier of a token of [KindHDFS].
func ReadDelegation(t Token) (Delegation, error) {
	d := decoder{input: bytes.NewReader(t.Identifier)}
	if version, err := d.input.ReadByte(); err != nil || version != 0 {
		d.fail()
	}
	owner, renewer, _ := d.bytes(), d.bytes(), d.bytes() // the last is a proxy's own name
	_, issuedErr := writable.ReadVLong(d.input)
	maxDate, err := writable.ReadVLong(d.input)
	if err := cmp.Or(d.err, issuedErr, err); err != nil {
		return Delegation{}, fmt.Errorf("the %v is malformed: %w", t, err)
	}
	return Delegation{string(owner), string(renewer), time.UnixMilli(maxDate)}, nil
}

// WithHDFSTokens returns a copy of c that also has other's tokens of [KindHDFS], where c has none for the same service.
func (c Credentials) WithHDFSTokens(other Credentials) Credentials {
	joined, served := Credentials{map[string]Token{}, c.Secrets}, map[string]bool{}
	for alias, t := range c.Tokens {
		joined.Tokens[alias] = t
		served[t.Service] = served[t.Service] || t.Kind == KindHDFS
	}
	for _, t := range other.Tokens {
		if t.Kind == KindHDFS && !served[t.Service] {
			joined.Tokens[t.Service] = t
		}
	}
	return joined
}
