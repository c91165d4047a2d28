package ledger

import (
	"bytes"
	"sync"

	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/nm/internal/state"
)

// Application is an application that has had a container on the node.
type Application struct {
	// Application is the part that outlives the node's process. It changes only while Containers counts any.
	state.Application
	// Containers counts those that are not yet cleaned up.
	Containers sync.WaitGroup

	mu           sync.Mutex
	begun, saved bool
}

// Remember calls save if a container brings anything that is not saved yet. Most bring nothing.
func (a *Application) Remember(spec *yarnpb.ContainerLaunchContext, save func(state.Application) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.begun {
		a.Credentials, a.begun = spec.GetTokens(), true
	}
	if a.ServiceData == nil {
		a.ServiceData = map[string][]byte{}
	}
	for _, data := range spec.GetServiceData() {
		if known, ok := a.ServiceData[data.GetKey()]; !ok || !bytes.Equal(known, data.GetValue()) {
			a.ServiceData[data.GetKey()], a.saved = data.GetValue(), false
		}
	}
	if a.saved {
		return nil
	}
	err := save(a.Application)
	a.saved = err == nil
	return err
}
