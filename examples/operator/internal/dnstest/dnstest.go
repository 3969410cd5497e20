// Package dnstest has a name service in memory, for the operator's tests.
package dnstest

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A Zone notes when each host was published. Its zero value is empty, and it is
// safe for concurrent use.
type Zone struct {
	mu        sync.Mutex
	published map[string][]time.Time
}

// Publish notes the time.
func (z *Zone) Publish(_ context.Context, host string) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.published == nil {
		z.published = map[string][]time.Time{}
	}
	z.published[host] = append(z.published[host], time.Now())
	return nil
}

// Withdraw forgets the host.
func (z *Zone) Withdraw(_ context.Context, host string) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	delete(z.published, host)
	return nil
}

// Published returns when the host was published since it was last withdrawn, oldest first.
func (z *Zone) Published(host string) []time.Time {
	z.mu.Lock()
	defer z.mu.Unlock()
	return slices.Clone(z.published[host])
}
