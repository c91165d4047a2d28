package nm

import (
	"fmt"
	"maps"
	"net"
	"slices"

	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/nm/auxservice"
	"github.com/bobbin/bobbin/nm/internal/disks"
	"github.com/bobbin/bobbin/nm/internal/ledger"
)

func (n *NodeManager) startServices(known map[string]auxservice.Start) error {
	n.services = map[string]auxservice.Service{}
	for _, name := range keys.NMAuxServices.Get(n.conf) {
		start, ok := known[name]
		if !ok {
			return n.conf.Invalid(keys.NMAuxServices.Name,
				fmt.Errorf("there is no auxiliary service %q, only %q", name, slices.Sorted(maps.Keys(known))))
		}
		if n.services[name] != nil {
			continue
		}
		service, err := start(auxservice.Node{
			Conf: n.conf, Log: n.log.With("service", name), Recovered: n.recoveredFor(name),
			Listen: func(port int) (net.Listener, error) { return n.listenAt(name, port) },
		})
		if err != nil {
			return fmt.Errorf("start the auxiliary service %s: %w", name, err)
		}
		n.services[name] = service
		n.closers = append(n.closers, service.Close)
	}
	return nil
}

// recoveredFor returns the applications of an earlier run that had data for a service.
func (n *NodeManager) recoveredFor(service string) (apps []auxservice.Application) {
	for _, app := range n.ledger.Live() {
		if data, ok := app.ServiceData[service]; ok {
			apps = append(apps, n.forService(app, data))
		}
	}
	return apps
}

func (n *NodeManager) forService(app *ledger.Application, data []byte) auxservice.Application {
	dirs := disks.Under(n.localDirs.All(), dirOf(app)) // a full disk can still be read
	return auxservice.Application{ID: app.ID, User: app.User, Data: data, Dirs: dirs}
}

// tellServices is the step of a launch that hands each service its data.
func (l *launch) tellServices() error {
	for _, data := range l.spec.GetServiceData() {
		if err := l.node.services[data.GetKey()].AddApplication(l.node.forService(l.App, data.GetValue())); err != nil {
			return fmt.Errorf("%s: %w", data.GetKey(), err)
		}
	}
	return nil
}
