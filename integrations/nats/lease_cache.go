package nats

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentmail/daemon/api"
)

// A record is one key of the bucket. Its lease is nil if it is deleted or unreadable.
type record struct {
	revision uint64
	deleted  bool
	lease    *api.Lease
}

func readLease(entry jetstream.KeyValueEntry) record {
	return leaseIn(entry.Key(), value{entry.Value(), entry.Revision(), entry.Operation() != jetstream.KeyValuePut})
}

func leaseIn(key string, v value) record {
	r := record{revision: v.revision, deleted: v.deleted}
	if json.Unmarshal(v.data, &r.lease) != nil || r.lease == nil || leaseKey(r.lease.LinkedClaim) != key {
		r.lease = nil
	}
	return r
}

// stopsUs reports whether the record keeps a machine from having a lease: it is
// another's, or is this very one and has been revoked.
func (r record) stopsUs(me string, wanted api.LinkedClaim) bool {
	switch l := r.lease; {
	case l == nil:
		return false
	case l.Revoked != nil:
		return l.Machine == me && l.Serial == wanted.Serial
	default:
		return l.Machine != me && (l.Expires == 0 || l.Expires > api.At(time.Now()))
	}
}

// A leaseCache is the bucket as far as the watcher and our own writes have shown it.
type leaseCache struct {
	mu      sync.Mutex
	records map[string]record
	// unheard is true if the store has not been told of the last change.
	unheard bool
}

func (c *leaseCache) put(key string, r record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.revision > c.records[key].revision {
		c.records[key], c.unheard = r, true
	}
}

func (c *leaseCache) get(key string) record {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.records[key]
}

// snapshot also reports whether anything has changed since the last one.
func (c *leaseCache) snapshot() (leases []api.Lease, changed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(c.records)) {
		if l := c.records[key].lease; l != nil {
			leases = append(leases, *l)
		}
	}
	changed, c.unheard = c.unheard, false
	return leases, changed
}
