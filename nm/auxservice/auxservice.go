// Package auxservice is the interface between a NodeManager and its auxiliary
// services: servers that run inside it and outlive an application's containers,
// such as the one that serves map output.
//
// A NodeManager starts the services that yarn.nodemanager.aux-services names. A
// service learns of an application when one of its containers starts on the node
// with service data under the service's name, and again when the node restarts.
package auxservice

import (
	"log/slog"
	"net"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
)

// Start starts a service on a node.
type Start func(node Node) (Service, error)

// Node is what a service knows of its NodeManager.
type Node struct {
	Conf *conf.Config
	Log  *slog.Logger
	// Recovered are the applications that the service had when the node last ran.
	// It should take them back before it answers anyone.
	Recovered []Application
	// Listen opens the service's port. Port 0 means the one that it had when the node last ran, or else any.
	Listen func(port int) (net.Listener, error)
}

// Service is a running auxiliary service. Its methods may be called concurrently.
type Service interface {
	// Metadata is handed to whoever starts a container on the node, and to the container.
	Metadata() []byte
	// AddApplication is called before each container that carries data for the service starts.
	AddApplication(app Application) error
	// RemoveApplication is called when an application has ended, before its directories are deleted.
	RemoveApplication(id ids.Application)
	Close() error
}

// Application is an application with containers on the node.
type Application struct {
	ID   ids.Application
	User string
	Dirs []string // its directory under each local directory; they are the user's, so trust nothing in them
	Data []byte   // the service data in the container's launch context
}
