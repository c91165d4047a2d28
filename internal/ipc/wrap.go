package ipc

import (
	"errors"
	"slices"

	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/pb/hadooppb"
)

// wrapSlack is how much larger than its content a frame of wrapped bytes may be.
const wrapSlack = 1 << 10

// wrap returns bytes as they travel under a layer: in SASL steps, each of which enclose makes a frame of.
func wrap(layer sasl.Layer, data []byte, enclose func(step []byte) []byte) (frames []byte) {
	if layer == nil {
		return data
	}
	for piece := range slices.Chunk(data, layer.MaxMessage()) {
		step := &hadooppb.RpcSasl{State: hadooppb.RpcSasl_WRAP.Enum(), Token: layer.Wrap(nil, piece)}
		frames = append(frames, enclose(mustMarshal(step))...)
	}
	return frames
}

// unwrapper reads the bytes that the peer has wrapped. Its steps need not end where frames do.
type unwrapper struct {
	layer  sasl.Layer
	next   func() (*hadooppb.RpcSasl, error)
	unread []byte
}

func (u *unwrapper) Read(b []byte) (int, error) {
	for len(u.unread) == 0 {
		u.unread = nil // an idle connection holds no message
		step, err := u.next()
		if err != nil {
			return 0, err
		}
		if step.GetState() != hadooppb.RpcSasl_WRAP {
			return 0, errUnwrapped
		}
		if u.unread, err = u.layer.Unwrap(step.GetToken()); err != nil {
			return 0, err
		}
	}
	n := copy(b, u.unread)
	u.unread = u.unread[n:]
	return n, nil
}

var errUnwrapped = errors.New("an unprotected message came on a protected connection")
