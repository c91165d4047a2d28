package kerberos

import (
	"errors"
	"fmt"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

// Cause is the kind of an [Error].
type Cause string

// The causes.
const (
	NoTicket          Cause = "no ticket"
	ExpiredTicket     Cause = "expired ticket"
	UnknownPrincipal  Cause = "unknown principal"
	ClockSkew         Cause = "clock skew"
	UnsupportedCipher Cause = "unsupported cipher"
	UnsupportedCache  Cause = "unsupported cache type"
	BadKeytab         Cause = "bad keytab"
	BadConfiguration  Cause = "bad configuration"
	Unreachable       Cause = "no KDC"
	Refused           Cause = "refused"
)

// Error is a failure to get or to use a ticket.
type Error struct {
	Cause   Cause
	Problem string // names the principal, if that is known
	Remedy  string
}

func fault(cause Cause, remedy, format string, args ...any) error {
	return &Error{cause, fmt.Sprintf(format, args...), remedy}
}

func (e *Error) Error() string {
	return fmt.Sprintf("Kerberos: %s: %s; %s", e.Cause, e.Problem, e.Remedy)
}

// Is tells a client that a KDC may come back.
func (e *Error) Is(target error) bool { return target == sasl.ErrTryAgain && e.Cause == Unreachable }

func hasCause(err error, cause Cause) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Cause == cause
}

const (
	runKinit  = "run kinit"
	askForAES = "have the KDC's administrator give it an AES key"
)

func skewed(who principal, clocks string, skew time.Duration) error {
	return fault(ClockSkew, "run NTP or chrony on every machine", "%s cannot authenticate, since %s are %v apart", who, clocks, skew.Abs().Round(time.Second))
}

// explain says what a KDC means when it refuses the client a ticket for the server.
func (p *profile) explain(refusal messages.KRBError, client, server principal) error {
	// A clock that is far off can show as another fault, such as a ticket that is not valid yet.
	if skew := time.Since(refusal.STime); refusal.ErrorCode == errorcode.KRB_AP_ERR_SKEW || skew.Abs() > p.clockSkew() {
		return skewed(client, "this machine's clock and the KDC's", skew)
	}
	const addIt = "correct the name, or have the KDC's administrator add it"
	switch refusal.ErrorCode {
	case errorcode.KDC_ERR_C_PRINCIPAL_UNKNOWN:
		return fault(UnknownPrincipal, addIt, "the KDC does not know %s", client)
	case errorcode.KDC_ERR_S_PRINCIPAL_UNKNOWN:
		return fault(UnknownPrincipal, addIt, "the KDC does not know %s, for which %s needs a ticket", server, client)
	case errorcode.KRB_AP_ERR_TKT_EXPIRED:
		return fault(ExpiredTicket, runKinit, "the KDC says that the ticket of %s has expired", client)
	case errorcode.KDC_ERR_ETYPE_NOSUPP:
		return fault(UnsupportedCipher, "have the KDC's administrator give both AES keys", "the KDC has no AES cipher for %s and %s", client, server)
	case errorcode.KDC_ERR_PREAUTH_FAILED:
		return staleKeytab(client)
	}
	return fault(Refused, "see the KDC's log", "the KDC gives %s no ticket for %s: %v", client, server, refusal)
}

func staleKeytab(who principal) error {
	return fault(BadKeytab, "export the keytab again", "the keytab's key for %s is not the one that the KDC has", who)
}

var errMalformed = errors.New("it is malformed")

// parse runs one of gokrb5's parsers. Some of them panic on input that is cut short, and some quote it, keys and all, in their errors.
func parse(parser func([]byte) error, data []byte) (err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = errMalformed
		}
	}()
	return parser(data[:len(data):len(data)])
}
