package nm

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strconv"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
)

// listen settles the node's names, and opens the port that is part of its id.
func (n *NodeManager) listen() (listener net.Listener, err error) {
	host, _, _ := net.SplitHostPort(keys.NMAddress.Get(n.conf)) // listenFor checks it
	n.host = host
	if host == "" || net.ParseIP(host).IsUnspecified() {
		n.host = keys.NMHostname.Get(n.conf)
	}
	if n.host == "" || net.ParseIP(n.host).IsUnspecified() {
		if n.host, err = os.Hostname(); err != nil {
			return nil, err
		}
	}
	n.bindHost = cmp.Or(keys.NMBindHost.Get(n.conf), host)
	listener, n.port, err = n.listenFor("containers", keys.NMAddress)
	return listener, err
}

// listenFor opens the port that a key's HOST:PORT names, and returns its number.
func (n *NodeManager) listenFor(name string, key conf.Key[string]) (net.Listener, int, error) {
	_, text, err := net.SplitHostPort(key.Get(n.conf))
	port, portErr := strconv.Atoi(text)
	if err = cmp.Or(err, portErr); err != nil {
		return nil, 0, n.conf.Invalid(key.Name, err)
	}
	listener, err := n.listenAt(name, port)
	if err != nil {
		return nil, 0, fmt.Errorf("%w (see %s and %s)", err, key.Name, keys.NMBindHost.Name)
	}
	return listener, n.ports[name], nil
}

// listenAt opens one of the node's ports while it starts. Port 0 means the one that the
// listener of this name had in the last run, so that others find it again, or else any.
func (n *NodeManager) listenAt(name string, port int) (net.Listener, error) {
	last := n.ports[name]
	listener, err := net.Listen("tcp", net.JoinHostPort(n.bindHost, strconv.Itoa(cmp.Or(port, last))))
	if err != nil && port == 0 && last != 0 {
		n.log.Warn("cannot have the port of the last run, and so takes another", "listener", name, "error", err)
		listener, err = net.Listen("tcp", net.JoinHostPort(n.bindHost, "0"))
	}
	if err != nil {
		return nil, err
	}
	n.onClose(func() { _ = listener.Close() })
	if n.ports[name] = listener.Addr().(*net.TCPAddr).Port; n.ports[name] != last {
		if err := n.state.SavePorts(n.ports); err != nil {
			n.log.Warn("a port will not outlast a restart", "listener", name, "error", err)
		}
	}
	return listener, nil
}
