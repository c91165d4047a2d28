package messages

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/access"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/each"
	"github.com/bobbin/bobbin/rm/internal/scheduler"
)

// maxDescription bounds an application's name, type, tags and access lists
// together, which stay in memory after it has ended.
const maxDescription = 64 << 10

// maxSubmission bounds what is stored for an application, as ZooKeeper keeps all of it in memory.
const maxSubmission = 8 << 20

// ReadSubmission reads and checks a user's application.
func ReadSubmission(m *yarnpb.ApplicationSubmissionContext, user access.User) (s core.Submission, err error) {
	if size := proto.Size(m); size > maxSubmission {
		return s, fmt.Errorf("the submission takes %d bytes, and the limit is %d: ship large data as files", size, maxSubmission)
	}
	s = core.Submission{
		ID: m.GetApplicationId().Value(), User: user.Name, Groups: user.Groups, Queue: m.GetQueue(), HasPriority: m.Priority != nil,
		Name: m.GetApplicationName(), Type: m.GetApplicationType(),
		Tags: m.GetApplicationTags(), Priority: m.GetPriority().GetPriority(), MaxAttempts: int(m.GetMaxAppAttempts()),
		FailureWindow: time.Duration(m.GetAttemptFailuresValidityInterval()) * time.Millisecond,
		Unmanaged:     m.GetUnmanagedAm(), Expires: readExpiry(m),
	}
	spec := m.GetAmContainerSpec()
	for _, acl := range spec.GetApplicationAcls() {
		switch acl.GetAccessType() {
		case yarnpb.ApplicationAccessType_APPACCESS_VIEW_APP:
			s.Viewers = acl.GetAcl()
		case yarnpb.ApplicationAccessType_APPACCESS_MODIFY_APP:
			s.Modifiers = acl.GetAcl()
		}
	}
	if size := len(s.Name) + len(s.Type) + len(strings.Join(s.Tags, ",")) + len(s.Viewers) + len(s.Modifiers); size > maxDescription {
		return s, fmt.Errorf("the application's name, type, tags and access lists take %d bytes, and the limit is %d", size, maxDescription)
	}
	if err := checkSubmission(m); err != nil || s.Unmanaged {
		return s, err
	}

	if len(spec.GetCommand()) == 0 {
		return s, errors.New("the application has no command to start its master")
	}
	if spec.Tokens, err = withoutRMTokens(spec.GetTokens()); err != nil {
		return s, fmt.Errorf("the master's credentials: %w", err)
	}
	if s.MasterSpec, err = proto.Marshal(spec); err != nil {
		return s, err
	}
	s.MasterAsk, err = readMasterAsk(m)
	return s, err
}

// withoutRMTokens removes the tokens for a ResourceManager from credentials,
// before they are stored or reach a node. Java's clients send along all that they
// hold, and masters pass it on to every task.
func withoutRMTokens(data []byte) ([]byte, error) {
	credentials, err := token.ParseCredentials(data)
	if err != nil {
		return nil, err
	}
	credentials.RemoveKind(token.KindUser)
	credentials.RemoveKind(token.KindAMRM)
	return credentials.Marshal(), nil
}

func readMasterAsk(m *yarnpb.ApplicationSubmissionContext) ([]scheduler.Request, error) {
	rows, err := each.Parse(m.GetAmContainerResourceRequest(), ReadRequest)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 && m.GetResource() != nil {
		rows = []scheduler.Request{{Place: scheduler.Anywhere, Size: readResource(m.GetResource())}}
	}
	if !slices.ContainsFunc(rows, func(r scheduler.Request) bool { return r.Place == scheduler.Anywhere }) {
		return nil, errors.New("the application does not give the size of its master")
	}
	for i := range rows {
		rows[i].Key, rows[i].Count = scheduler.Key{Priority: 0, RequestID: -1}, 1
	}
	return rows, nil
}

// readExpiry returns the end of the lifetime that a submission gives, or zero. As in YARN, one that is not positive is none.
func readExpiry(m *yarnpb.ApplicationSubmissionContext) (at time.Time) {
	const century = 100 * 365 * 24 * 60 * 60
	for _, lifetime := range m.GetApplicationTimeouts() {
		if seconds := lifetime.GetTimeout(); seconds > 0 && seconds < century {
			at = time.Now().Add(time.Duration(seconds) * time.Second)
		}
	}
	return at
}
