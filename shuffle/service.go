package shuffle

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/ports"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/auxservice"
)

// ServiceName is the service's name in yarn.nodemanager.aux-services.
const ServiceName = "mapreduce_shuffle"

const (
	route          = "GET " + requestPath
	maxRequestSize = 16 << 10
)

// service serves the map output of the jobs that have run on its node.
type service struct {
	server *http.Server
	port   int
	log    *slog.Logger

	refusals ports.Throttle
	room     *semaphore.Weighted // for all jobs' kept outputs
	evictor  *evictor

	mu   sync.RWMutex
	jobs map[ids.Job]servedJob
}

type servedJob struct {
	secret []byte
	dirs   []string
	kept   *keptOutputs
}

// Start starts the shuffle service. It is an auxservice.Start.
func Start(node auxservice.Node) (auxservice.Service, error) {
	listener, err := node.Listen(keys.ShufflePort.Get(node.Conf))
	if err != nil {
		return nil, fmt.Errorf("shuffle service (%s): %w", keys.ShufflePort.Name, err)
	}
	s := &service{port: listener.Addr().(*net.TCPAddr).Port, log: node.Log, room: newRoom(), jobs: map[ids.Job]servedJob{}}
	s.evictor = newEvictor(node.Conf)
	for _, app := range node.Recovered {
		if err := s.AddApplication(app); err != nil {
			s.log.Warn("cannot serve an application's map output again", "application", app.ID, "error", err)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc(route, s.serve)
	s.server = &http.Server{
		Handler:        mux,
		MaxHeaderBytes: maxRequestSize,
		ErrorLog:       slog.NewLogLogger(node.Log.Handler(), slog.LevelWarn),
	}
	ports.GuardHTTP(s.server)
	ports.Announce(s.log, listener.Addr(), []string{route})
	go func() {
		if err := s.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("the shuffle service has stopped", "error", err)
		}
	}()
	return s, nil
}

// Metadata is the port, as a big-endian int32.
func (s *service) Metadata() []byte { return binary.BigEndian.AppendUint32(nil, uint32(s.port)) }

// AddApplication takes the job's secret from the password of the token in the service data.
func (s *service) AddApplication(app auxservice.Application) error {
	jobToken, err := token.Unmarshal(app.Data)
	if err != nil {
		return fmt.Errorf("the service data for %s: %w", ServiceName, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := cmp.Or(s.jobs[app.ID.Job()].kept, newKeptOutputs(s.room))
	s.jobs[app.ID.Job()] = servedJob{jobToken.Password, app.Dirs, kept}
	return nil
}

func (s *service) RemoveApplication(id ids.Application) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if job, ok := s.jobs[id.Job()]; ok {
		job.kept.close()
		delete(s.jobs, id.Job())
	}
}

func (s *service) Close() error {
	err := s.server.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, job := range s.jobs {
		job.kept.close()
	}
	return err
}

func (s *service) job(id ids.Job) (servedJob, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	job, ok := s.jobs[id]
	return job, ok
}
