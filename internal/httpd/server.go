// Package httpd is the HTTP port of a daemon.
//
// Each route has an [Access]. Unless that is [Public], a request must carry a
// user's token, or a browser's session, as "Authorization: Bearer". The token is
// checked at every request, so a session ends when its token does. There are no
// cookies: a browser sends them to every port of a host, and users' containers
// may listen on the same host as a daemon. A server may also trade a Kerberos
// ticket, sent as "Authorization: Negotiate", for a token.
//
// A local route is about the process itself, such as its health. A standby daemon
// serves those, and redirects the rest to the active one.
//
// Every job's binary links this package. What is heavy is in package telemetry.
package httpd

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/bobbin/bobbin/internal/ports"
)

// What a peer may cost a server. Package ports bounds idle and unauthenticated connections.
const (
	// maxRequests is how many one user may have in flight.
	maxRequests    = 256
	maxHeaderBytes = 64 << 10 // Active Directory's tickets list groups, in up to 48,000 bytes.
	maxBodyBytes   = 64 << 10
	headerTimeout  = 10 * time.Second
	requestTimeout = 30 * time.Second
	// writeTimeout bounds each write, so a response lasts for as long as it is read.
	writeTimeout = time.Minute
	// closeGrace is how long Close lets responses finish.
	closeGrace = 500 * time.Millisecond
)

// contentPolicy admits only the server's own scripts and styles, and lets no string become markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Caller is who sent a request.
type Caller struct {
	User  string `json:"user"`
	Admin bool   `json:"admin"`
	// Principal is that of the caller's Kerberos ticket, if it has used one.
	Principal string `json:"-"`
	// The server fills in these: the user's token, also where the request carried a session, and the peer's host:port.
	Bearer string `json:"-"`
	From   string `json:"-"`

	inSession bool
}

type callerKey struct{}

// CallerOf returns the caller of a request's context. On a public route it is zero.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// Options describe the daemon behind a server. Only Authenticate is required.
type Options struct {
	// Authenticate says whose a token is. Its error is a 401, unless [Errorf] made it.
	// The caller in its context has only From.
	Authenticate func(ctx context.Context, bearer string) (Caller, error)
	// Negotiate trades a request's proof by Kerberos for a user's token. It also returns the server's own proof.
	Negotiate func(proof []byte) (bearer string, reply []byte, err error)
	// Audit is told of each request that fails to authenticate, and of each for an administrators' route,
	// with a nil refusal if that is served. By default the refusals are logged.
	Audit func(caller Caller, route string, refusal error)
	// Ready says why the daemon cannot do its work, if it cannot.
	Ready func() error
	// Standby reports whether another daemon is to serve in this one's place, and its host:port if that is known.
	Standby func() (active string, standby bool)
	// Metrics is called at each scrape.
	Metrics func(*Metrics)
	// SessionKey, of 32 bytes, lets browsers sign in. Their sessions last for as long as it is the same.
	SessionKey []byte
	Log        *slog.Logger
}

// Access says who may use a route.
type Access int

// Those who may use a route.
const (
	Users Access = iota
	Admins
	Public
)

// Route is a pattern, in the form of [http.ServeMux], and whom it is for.
type Route struct {
	Pattern string
	Access  Access
	Local   bool
}

// Handler serves a request, or returns an error before it has written anything.
type Handler func(http.ResponseWriter, *http.Request) error

// Adapt makes a Handler of one that writes its own errors.
func Adapt(h http.Handler) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		h.ServeHTTP(w, r)
		return nil
	}
}

// Server serves the routes that were added before Start.
type Server struct {
	options  Options
	mux      *http.ServeMux
	patterns []string
	sessions *sessions // nil unless browsers may sign in
	inFlight inFlight
	server   *http.Server
	cancel   context.CancelFunc
	serving  sync.WaitGroup
}

// New returns a server with the routes of health, identity and signing in.
func New(options Options) *Server {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Audit == nil {
		options.Audit = logRefusals(options.Log)
	}
	s := &Server{options: options, mux: http.NewServeMux()}
	compress, _ := gzhttp.NewWrapper(gzhttp.EnableZstd(false)) // it fails only on bad options
	base, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	s.server = &http.Server{
		Handler:           http.MaxBytesHandler(withPolicy(compress(s.mux)), maxBodyBytes),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       ports.HTTPPatience,
		BaseContext:       func(net.Listener) context.Context { return base },
		ErrorLog:          slog.NewLogLogger(options.Log.Handler(), slog.LevelWarn),
	}
	ports.GuardHTTP(s.server)
	s.Add(Route{"GET /healthz", Public, true}, sayOK)
	s.Add(Route{"GET /readyz", Public, true}, s.ready)
	s.Handle("GET /api/caller", func(w http.ResponseWriter, r *http.Request) error { return WriteJSON(w, r, CallerOf(r.Context())) })
	if options.SessionKey != nil {
		s.sessions = newSessions(options.SessionKey)
		s.Handle("POST "+SignInCodesPath, s.sessions.serveCode)
		s.HandlePublic("POST /api/sessions", s.sessions.serveSession)
	}
	return s
}

func logRefusals(log *slog.Logger) func(Caller, string, error) {
	var throttle ports.Throttle
	return func(caller Caller, route string, refusal error) {
		if refusal == nil {
			return
		}
		if skipped, ok := throttle.Allow(); ok {
			log.Warn("refused a request", "from", caller.From, "route", route, "reason", refusal, "unlogged", skipped)
		}
	}
}

func withPolicy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func sayOK(w http.ResponseWriter, _ *http.Request) error {
	_, _ = io.WriteString(w, "ok\n")
	return nil
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	if s.options.Ready != nil {
		if err := s.options.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return nil
		}
	}
	return sayOK(w, r)
}

// Handle adds a route for any user.
func (s *Server) Handle(pattern string, h Handler) { s.Add(Route{Pattern: pattern}, h) }

// HandlePublic adds a route that needs no token, and so must tell nothing of the cluster.
func (s *Server) HandlePublic(pattern string, h Handler) {
	s.Add(Route{Pattern: pattern, Access: Public}, h)
}

// Add adds a route.
func (s *Server) Add(route Route, h Handler) {
	s.patterns = append(s.patterns, route.Pattern)
	s.mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) {
		err := s.serve(route, h, w, r)
		if err == nil {
			return
		}
		if StatusOf(err) == http.StatusUnauthorized {
			s.options.Audit(Caller{From: r.RemoteAddr}, route.Pattern, err)
		}
		if StatusOf(err) == http.StatusInternalServerError && r.Context().Err() == nil {
			s.options.Log.Warn("HTTP request failed", "route", route.Pattern, "path", r.URL.Path, "error", err)
		}
		writeError(w, err)
	})
}

func (s *Server) serve(route Route, h Handler, w http.ResponseWriter, r *http.Request) error {
	if !route.Local && s.options.Standby != nil {
		switch active, standby := s.options.Standby(); {
		case standby && active == "":
			w.Header().Set("Retry-After", "2")
			return Errorf(http.StatusServiceUnavailable, "this daemon is a standby, and knows of no active one")
		case standby:
			w.Header().Set("Location", "http://"+active+r.URL.RequestURI())
			return Errorf(http.StatusTemporaryRedirect, "this daemon is a standby; the active one is at %s", active)
		}
	}
	if route.Access == Public {
		return h(w, r)
	}
	caller, err := s.authenticate(w, r)
	if err != nil {
		return withStatus(http.StatusUnauthorized, err)
	}
	if route.Access == Admins {
		if !caller.Admin {
			err = Errorf(http.StatusForbidden, "%s is not an administrator; see yarn.admin.acl", caller.User)
		}
		if s.options.Audit(caller, route.Pattern, err); err != nil {
			return err
		}
	}
	if !s.inFlight.enter(caller.User) {
		return Errorf(http.StatusTooManyRequests, "%s has %d requests in flight already", caller.User, maxRequests)
	}
	defer s.inFlight.leave(caller.User)
	ports.Admit(r.Context())
	return h(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
}

// bearerOf returns the token or the session that a request has, or that its ticket is worth.
func (s *Server) bearerOf(w http.ResponseWriter, r *http.Request) (string, error) {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch credential = strings.TrimSpace(credential); {
	case strings.EqualFold(scheme, "Bearer") && credential != "":
		return credential, nil
	case s.options.Negotiate == nil:
		return "", errors.New(`this needs the header "Authorization: Bearer TOKEN", with the token that 'bobbin token bearer' prints; for a browser, run 'bobbin ui'`)
	case !strings.EqualFold(scheme, "Negotiate"):
		w.Header().Set("WWW-Authenticate", "Negotiate")
		return "", errors.New("this needs Kerberos, as 'curl --negotiate -u :' sends it after kinit, or a token; for a browser, run 'bobbin ui'")
	}
	// A browser may add a ticket by itself, to a request that any site's page has made.
	if err := new(http.CrossOriginProtection).Check(r); err != nil {
		return "", err
	}
	proof, err := base64.StdEncoding.DecodeString(credential)
	if err != nil {
		return "", errors.New("what follows Negotiate is not base64")
	}
	bearer, reply, err := s.options.Negotiate(proof)
	if err == nil {
		w.Header().Set("WWW-Authenticate", "Negotiate "+base64.StdEncoding.EncodeToString(reply))
	}
	return bearer, err
}

func (s *Server) authenticate(w http.ResponseWriter, r *http.Request) (caller Caller, err error) {
	bearer, err := s.bearerOf(w, r)
	if err != nil {
		return Caller{}, err
	}
	inSession := s.sessions != nil && strings.HasPrefix(bearer, sessionPrefix)
	if inSession {
		if bearer, err = s.sessions.open(bearer); err != nil {
			return Caller{}, err
		}
	}
	caller, err = s.options.Authenticate(context.WithValue(r.Context(), callerKey{}, Caller{From: r.RemoteAddr}), bearer)
	caller.Bearer, caller.From, caller.inSession = bearer, r.RemoteAddr, inSession
	return caller, err
}

// Start serves the listener's connections in the background. Close closes the listener.
func (s *Server) Start(listener net.Listener) {
	ports.Announce(s.options.Log, listener.Addr(), s.patterns)
	s.serving.Go(func() {
		if err := s.server.Serve(impatientListener{listener}); !errors.Is(err, http.ErrServerClosed) {
			s.options.Log.Error("the HTTP port has stopped", "error", err)
		}
	})
}

// Close ends the requests' contexts, gives their responses a moment to finish, and closes every connection.
func (s *Server) Close() error {
	s.cancel()
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	err := s.server.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = s.server.Close()
	}
	s.serving.Wait()
	return err
}
