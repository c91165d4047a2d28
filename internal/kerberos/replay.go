package kerberos

import (
	"crypto/sha256"
	"fmt"
	"sync"
	"time"
)

// maxProofs is how many authenticators one principal may have in a generation.
const maxProofs = 100_000

// replayCache remembers authenticators for as long as their time would pass. It has two
// generations, and drops the older when the newer is as old as anything need be remembered.
type replayCache struct {
	mu           sync.Mutex
	newer, older map[principal]map[[16]byte]bool
	began        time.Time
}

// add refuses a genuine authenticator that has been seen before.
func (c *replayCache) add(client principal, authenticator []byte, remember time.Duration) error {
	sum := sha256.Sum256(authenticator)
	id := [16]byte(sum[:])
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.began) > remember {
		c.older, c.newer, c.began = c.newer, map[principal]map[[16]byte]bool{}, time.Now()
	}
	switch own := c.newer[client]; {
	case own[id] || c.older[client][id]:
		return fmt.Errorf("this proof of %s has been used before", client)
	case len(own) == maxProofs:
		return fmt.Errorf("%s has authenticated %d times within %v, which is the limit", client, maxProofs, remember)
	case own == nil:
		c.newer[client] = map[[16]byte]bool{}
	}
	c.newer[client][id] = true
	return nil
}
