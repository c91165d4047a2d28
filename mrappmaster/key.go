package mrappmaster

import (
	"crypto/hmac"
	"crypto/sha256"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/jobapi"
)

// jobKey is the secret that the submitter made for a job. Every master attempt
// gets the same, so what is derived from it is stable across them.
type jobKey []byte

func (k jobKey) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

func (k jobKey) shuffle() []byte { return k.derive("shuffle") }

// worker returns a key that lets a worker speak only for its own container.
func (k jobKey) worker(container ids.Container) []byte { return k.derive(container.String()) }

// of returns the one key by which an identity is admitted to the master's port, or none.
func (k jobKey) of(identity string) [][]byte {
	if identity == jobapi.Identity {
		return [][]byte{k}
	}
	if container, err := ids.ParseContainer(identity); err == nil {
		return [][]byte{k.worker(container)}
	}
	return nil
}

// storeKey leaves the key for the owner's later clients. The submitter has it already.
func (m *master) storeKey() {
	defer close(m.keyStored)
	path := m.Dir.Join(jobapi.KeyFile)
	if m.container.Attempt.Seq > 1 {
		if stored, _ := m.FS.ReadFile(m.ctx, path); hmac.Equal(stored, m.key) {
			return
		}
		_ = m.FS.RemoveAll(m.ctx, path) // an earlier master died while writing it; the next step reports any fault
	}
	if err := m.FS.WriteFile(m.ctx, path, m.key, hdfsclient.CreateOptions{Mode: 0o600}); err != nil {
		m.Log.Warn("only the submitter can reach this master", "error", err)
	}
}
