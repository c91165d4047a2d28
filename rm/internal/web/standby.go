package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/rmweb"
)

const (
	probeTimeout = 2 * time.Second
	// probeReuse bounds how often requests, which anyone may send, make a standby call its peers.
	probeReuse = time.Second
	// checkTime is the life of a token that stands for a ticket. It is short, since the token travels to the active ResourceManager.
	checkTime = 10 * time.Second
)

// ServeStandby serves the port, which others know by an address, while this ResourceManager is not the active one.
func ServeStandby(listener net.Listener, address string, opts Options) io.Closer {
	others := &peers{addresses: slices.DeleteFunc(keys.RMAddresses(opts.Conf, keys.RMWebAddress), func(a string) bool { return a == address })}
	return new(Web).start(listener, opts, httpd.Options{
		Authenticate: func(ctx context.Context, bearer string) (httpd.Caller, error) {
			return rmweb.Authenticate(ctx, opts.Conf, opts.Self.Secret, bearer)
		},
		Negotiate: opts.Self.Negotiator(checkTime),
		Ready:     func() error { return errors.New("this ResourceManager is a standby") },
		Standby:   func() (string, bool) { return others.active(), true },
		Metrics:   func(m *httpd.Metrics) { activeMetric(m, 0) },
	})
}

// peers are the other ResourceManagers' HTTP ports.
type peers struct {
	addresses []string

	mu      sync.Mutex
	ready   string
	expires time.Time
}

// active returns the address of the one that is ready, or "".
func (p *peers) active() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().After(p.expires) {
		p.ready = ""
		if i := slices.IndexFunc(p.addresses, isReady); i >= 0 {
			p.ready = p.addresses[i]
		}
		p.expires = time.Now().Add(probeReuse)
	}
	return p.ready
}

func isReady(address string) bool {
	prober := http.Client{Timeout: probeTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := prober.Get("http://" + address + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
