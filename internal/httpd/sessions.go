package httpd

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// SignInCodesPath is where a user posts to get a [SignInCode].
const SignInCodesPath = "/api/sign-in-codes"

// CodeLifetime is how long a [SignInCode] can be used.
const CodeLifetime = 5 * time.Minute

// SessionLifetime is how long a browser stays signed in, at most.
const SessionLifetime = 12 * time.Hour

const (
	maxCodesPerUser = 32
	// sessionPrefix has a dot, which no encoded token has.
	sessionPrefix = "session."
)

// SignInCode buys one session, once. A link carries it in place of the user's token.
type SignInCode struct {
	Code string `json:"code"`
}

// sessions signs browsers in. A session is a user's token and an expiry, sealed,
// so the server keeps none and they outlive its restart.
type sessions struct {
	seal cipher.AEAD
	now  func() time.Time

	mu    sync.Mutex
	codes map[string]promise
}

// promise is what a code stands for.
type promise struct {
	Caller
	expires time.Time
}

func newSessions(key []byte) *sessions {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic(err) // the key's length is the program's choice
	}
	seal, _ := cipher.NewGCMWithRandomNonce(block) // it fails only for other ciphers
	return &sessions{seal: seal, now: time.Now, codes: map[string]promise{}}
}

func (s *sessions) serveCode(w http.ResponseWriter, r *http.Request) error {
	code, err := s.newCode(CallerOf(r.Context()))
	if err != nil {
		return err
	}
	return WriteJSON(w, r, SignInCode{code})
}

func (s *sessions) newCode(caller Caller) (string, error) {
	if caller.inSession { // or it could renew itself for ever
		return "", Errorf(http.StatusForbidden, "a session cannot start another; run 'bobbin ui'")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now, unused := s.now(), 0
	maps.DeleteFunc(s.codes, func(_ string, p promise) bool { return now.After(p.expires) })
	for _, p := range s.codes {
		if p.User == caller.User {
			unused++
		}
	}
	if unused >= maxCodesPerUser {
		return "", Errorf(http.StatusTooManyRequests, "%s has %d unused sign-in links; use one, or wait up to %v", caller.User, unused, CodeLifetime)
	}
	code := rand.Text()
	s.codes[code] = promise{caller, now.Add(CodeLifetime)}
	return code, nil
}

func (s *sessions) serveSession(w http.ResponseWriter, r *http.Request) error {
	var offered SignInCode
	if err := ReadJSON(r, &offered); err != nil {
		return err
	}
	s.mu.Lock()
	p := s.codes[offered.Code]
	delete(s.codes, offered.Code)
	s.mu.Unlock()
	if s.now().After(p.expires) {
		return Errorf(http.StatusUnauthorized, "this sign-in link has been used, or has expired")
	}
	content := append(binary.BigEndian.AppendUint64(nil, uint64(s.now().Add(SessionLifetime).Unix())), p.Bearer...)
	session := sessionPrefix + base64.RawURLEncoding.EncodeToString(s.seal.Seal(nil, nil, content, nil))
	return WriteJSON(w, r, map[string]string{"session": session, "user": p.User})
}

// open returns the token in a session.
func (s *sessions) open(session string) (bearer string, err error) {
	content, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(session, sessionPrefix))
	if err == nil {
		content, err = s.seal.Open(nil, nil, content, nil)
	}
	if err != nil {
		return "", errors.New("the session is not one of this cluster's")
	}
	if s.now().Unix() > int64(binary.BigEndian.Uint64(content)) {
		return "", errors.New("the session has expired")
	}
	return string(content[8:]), nil
}
