package httpd

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/ports"
)

// rig is a server that knows the tokens "ann" and "root".
type rig struct {
	*Server
	t       *testing.T
	address string
	revoked atomic.Bool
	// ahead is how far the sessions' clock is from the true one.
	ahead atomic.Int64
}

func newRig(t *testing.T, options Options, prepare ...func(*Server)) *rig {
	r := &rig{t: t}
	options.Authenticate = func(_ context.Context, bearer string) (Caller, error) {
		if r.revoked.Load() || bearer != "ann" && bearer != "root" {
			return Caller{}, errors.New("no such token")
		}
		return Caller{User: bearer, Admin: bearer == "root"}, nil
	}
	if options.SessionKey == nil {
		options.SessionKey = bytes.Repeat([]byte{1}, 32)
	}
	r.Server = New(options)
	r.sessions.now = func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }
	r.Add(Route{Pattern: "GET /admin", Access: Admins}, sayOK)
	for _, p := range prepare {
		p(r.Server)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r.address = listener.Addr().String()
	r.Start(listener)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send takes a method and a path. It follows no redirect.
func (r *rig) send(line, bearer, body string, header ...string) answer {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, "http://"+r.address+path, strings.NewReader(body))
	require.NoError(r.t, err)
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(r.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	return answer{response.StatusCode, response.Header, string(text)}
}

func (r *rig) signIn(code string) (session string, status int) {
	got := r.send("POST /api/sessions", "", code)
	var body struct{ Session string }
	require.NoError(r.t, json.Unmarshal([]byte(got.body), &body))
	return body.Session, got.status
}

func (r *rig) code() string { return r.send("POST "+SignInCodesPath, "ann", "").body }

func TestRoutesAdmitOnlyTheirCallers(t *testing.T) {
	r := newRig(t, Options{})
	for line, statuses := range map[string][4]int{
		"GET /healthz":    {200, 200, 200, 200},
		"GET /readyz":     {200, 200, 200, 200},
		"GET /api/caller": {401, 401, 200, 200},
		"GET /admin":      {401, 401, 403, 200},
	} {
		for i, bearer := range []string{"", "forged", "ann", "root"} {
			got := r.send(line, bearer, "")
			assert.Equal(t, statuses[i], got.status, "%s as %q", line, bearer)
			assert.Equal(t, contentPolicy, got.header.Get("Content-Security-Policy"))
		}
	}
	assert.JSONEq(t, `{"user": "ann", "admin": false}`, r.send("GET /api/caller", "ann", "").body)
}

func TestACodeBuysOneSession(t *testing.T) {
	r := newRig(t, Options{})
	code := r.code()
	session, status := r.signIn(code)
	require.Equal(t, http.StatusOK, status)
	assert.Contains(t, r.send("GET /api/caller", session, "").body, "ann")
	_, status = r.signIn(code)
	assert.Equal(t, http.StatusUnauthorized, status, "used twice")
	_, status = r.signIn(`{"code": ""}`)
	assert.Equal(t, http.StatusUnauthorized, status)
	assert.Equal(t, http.StatusForbidden, r.send("POST "+SignInCodesPath, session, "").status, "a session renewed itself")

	assert.Equal(t, http.StatusOK, newRig(t, Options{}).send("GET /api/caller", session, "").status, "after a restart")
	other := newRig(t, Options{SessionKey: bytes.Repeat([]byte{2}, 32)})
	assert.Contains(t, other.send("GET /api/caller", session, "").body, "not one of this cluster's")
	assert.Equal(t, http.StatusUnauthorized, r.send("GET /api/caller", sessionPrefix, "").status)

	r.revoked.Store(true)
	assert.Contains(t, r.send("GET /api/caller", session, "").body, "no such token")
}

func TestCodesAndSessionsExpire(t *testing.T) {
	r := newRig(t, Options{})
	session, _ := r.signIn(r.code())
	var code string
	for range maxCodesPerUser {
		code = r.code()
	}
	assert.Contains(t, r.code(), "unused sign-in links")
	assert.Equal(t, http.StatusOK, r.send("POST "+SignInCodesPath, "root", "").status)

	r.ahead.Store(int64(CodeLifetime + time.Minute))
	_, status := r.signIn(code)
	assert.Equal(t, http.StatusUnauthorized, status)
	assert.Equal(t, http.StatusOK, r.send("POST "+SignInCodesPath, "ann", "").status)
	assert.Equal(t, http.StatusOK, r.send("GET /api/caller", session, "").status)

	r.ahead.Store(int64(SessionLifetime + time.Minute))
	assert.Contains(t, r.send("GET /api/caller", session, "").body, "expired")
}

func TestAStandbyPointsToTheActiveDaemon(t *testing.T) {
	standby := func(active string) *rig {
		return newRig(t, Options{
			Ready:   func() error { return errors.New("standby") },
			Standby: func() (string, bool) { return active, true },
		})
	}
	r := standby("127.0.0.1:1")
	got := r.send("GET /api/caller?a=b", "", "")
	assert.Equal(t, []any{307, "http://127.0.0.1:1/api/caller?a=b"}, []any{got.status, got.header.Get("Location")})
	assert.Equal(t, http.StatusOK, r.send("GET /healthz", "", "").status)
	got = r.send("GET /readyz", "", "")
	assert.Equal(t, []any{503, "standby\n"}, []any{got.status, got.body})
	assert.Equal(t, http.StatusServiceUnavailable, standby("").send("GET /api/caller", "ann", "").status)
}

func TestAnUnchangedAnswerIsNotSentAgain(t *testing.T) {
	r := newRig(t, Options{})
	tag := r.send("GET /api/caller", "ann", "").header.Get("ETag")
	assert.Equal(t, http.StatusNotModified, r.send("GET /api/caller", "ann", "", "If-None-Match", tag).status)
	assert.Equal(t, http.StatusOK, r.send("GET /api/caller", "root", "", "If-None-Match", tag).status)
}

func TestRequestsAreBounded(t *testing.T) {
	r := newRig(t, Options{})
	assert.Equal(t, http.StatusRequestEntityTooLarge, r.send("POST /api/sessions", "", strings.Repeat(" ", maxBodyBytes+1)).status)
	assert.Equal(t, http.StatusBadRequest, r.send("POST /api/sessions", "", "{").status)
	assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, r.send("GET /healthz", strings.Repeat("x", maxHeaderBytes+4200), "").status)
}

func TestSilentConnectionsCannotLockThePort(t *testing.T) {
	r := newRig(t, Options{}, func(s *Server) { s.server.ReadHeaderTimeout, s.server.ReadTimeout = 0, 0 })
	var silent []net.Conn
	for range ports.MaxStrangers {
		conn, err := net.Dial("tcp", r.address)
		require.NoError(t, err)
		defer conn.Close()
		silent = append(silent, conn)
	}
	assert.Equal(t, http.StatusOK, r.send("GET /healthz", "", "").status)
	require.NoError(t, silent[0].SetReadDeadline(time.Now().Add(ports.HTTPPatience/2)))
	_, err := silent[0].Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
}

func TestOneUserCannotCrowdOutOthers(t *testing.T) {
	r := newRig(t, Options{})
	for range maxRequests {
		require.True(t, r.inFlight.enter("ann"))
	}
	assert.Equal(t, http.StatusTooManyRequests, r.send("GET /api/caller", "ann", "").status)
	assert.Equal(t, http.StatusOK, r.send("GET /api/caller", "root", "").status)
	r.inFlight.leave("ann")
	assert.Equal(t, http.StatusOK, r.send("GET /api/caller", "ann", "").status)
}

func TestCloseEndsRequestsAndTheirCallersHearWhy(t *testing.T) {
	arrived := make(chan struct{})
	r := newRig(t, Options{}, func(s *Server) {
		s.HandlePublic("GET /wait", func(_ http.ResponseWriter, request *http.Request) error {
			close(arrived)
			<-request.Context().Done()
			return Errorf(http.StatusServiceUnavailable, "closing")
		})
	})
	go func() {
		<-arrived
		r.Close()
	}()
	response, err := http.Get("http://" + r.address + "/wait")
	require.NoError(t, err)
	defer response.Body.Close()
	err = ReadError(response)
	assert.EqualError(t, err, "closing")
	assert.Equal(t, http.StatusServiceUnavailable, StatusOf(err))
}

func TestActiveDirectorysLargestTicketFits(t *testing.T) {
	r := newRig(t, Options{Negotiate: func([]byte) (string, []byte, error) { return "ann", nil, nil }})
	ticket := base64.StdEncoding.EncodeToString(make([]byte, 48_000))
	assert.Equal(t, http.StatusOK, r.send("GET /api/caller", "", "", "Authorization", "Negotiate "+ticket).status)
}
