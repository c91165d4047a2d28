package rm

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
)

// port is a listener and the address by which others know it.
type port struct {
	*severable
	address string
}

// listen binds all of the addresses, or none.
func listen(ctx context.Context, c *conf.Config, addresses ...conf.Key[string]) ([]port, error) {
	var ports []port
	for _, key := range addresses {
		p, err := bind(ctx, key.Get(c), keys.RMBindHost.Get(c))
		if err != nil {
			for _, p := range ports {
				p.Close()
			}
			return nil, fmt.Errorf("%s: %w", key.Name, err)
		}
		ports = append(ports, p)
	}
	return ports, nil
}

func bind(ctx context.Context, address, bindHost string) (port, error) {
	host, number, err := net.SplitHostPort(address)
	if err != nil {
		return port{}, err
	}
	bindAddress := net.JoinHostPort(cmp.Or(bindHost, host), number)
	if host == "" || net.ParseIP(host).IsUnspecified() { // of no use to other machines
		if host, err = os.Hostname(); err != nil {
			return port{}, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", bindAddress)
	if err != nil {
		return port{}, err
	}
	address = net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	return port{&severable{Listener: listener, open: map[*connection]bool{}}, address}, nil
}

// severable is a listener that can cut all its connections, whatever serves them.
type severable struct {
	net.Listener

	mu   sync.Mutex
	open map[*connection]bool // nil once severed
}

type connection struct {
	net.Conn
	from *severable
}

func (s *severable) Accept() (net.Conn, error) {
	conn, err := s.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &connection{conn, s}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		_ = conn.Close()
	} else {
		s.open[c] = true
	}
	return c, nil
}

func (c *connection) Close() error {
	c.from.mu.Lock()
	delete(c.from.open, c)
	c.from.mu.Unlock()
	return c.Conn.Close()
}

// sever returns once no more can be sent, on these connections or later ones.
func (s *severable) sever() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.open {
		_ = c.Conn.Close()
	}
	s.open = nil
}

// withWeb adds the HTTP port, if there is to be one, to some others.
func (opts Options) withWeb(addresses ...conf.Key[string]) []conf.Key[string] {
	if opts.Web == nil {
		return addresses
	}
	return append(addresses, keys.RMWebAddress)
}

func addressesOf(ports []port) Addresses {
	addresses := Addresses{Client: ports[0].address, Scheduler: ports[1].address, Tracker: ports[2].address}
	if len(ports) > 3 {
		addresses.Web = ports[3].address
	}
	return addresses
}
