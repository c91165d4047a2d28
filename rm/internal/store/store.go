// Package store says what a ResourceManager needs of the place where it keeps its
// state. Package durable has the implementations, which job binaries need not link.
package store

import (
	"context"
	"log/slog"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/token"
)

// Open returns the place that a configuration names, or nil if it says to store nothing.
// id is that of the ResourceManager among the cluster's, or empty if there is only one.
type Open func(cfg *conf.Config, secret token.Secret, id string, log *slog.Logger) (Place, error)

// Place is where state is kept. One ResourceManager at a time holds it, and is the active one.
type Place interface {
	// Acquire returns the store. Where ResourceManagers share a place, it waits for its turn.
	Acquire(ctx context.Context) (Store, error)
}

// Record is a value under a key. In a write, a nil Value deletes the key.
type Record struct {
	Key   string
	Value []byte
}

// Store is a hold on a Place. Load comes first, and writes come one at a time.
type Store interface {
	// Load returns every record, in no order.
	Load(ctx context.Context) ([]Record, error)
	// Write returns once the records would outlast a power cut. It rides out passing
	// faults. After a crash or an error, the first few may be stored, each one whole;
	// nothing more may then be written.
	Write(ctx context.Context, records []Record) error
	// Held is false once another ResourceManager may have acquired the place, and Lost is closed then.
	// Whatever Held says, no write succeeds after another has.
	Held() bool
	Lost() <-chan struct{}
	// Close gives the place up.
	Close() error
}
