package clients

import (
	"maps"
	"sync"
	"time"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

// policyMemory keeps a client from alternating between replicas that picked up a
// change at different moments. It forgets, so that a rollback takes effect too.
type policyMemory struct {
	span time.Duration
	now  func() time.Time

	mu       sync.Mutex
	lastSeen map[uint64]time.Time
	revision string
}

func (m *policyMemory) accept(policy *verdictv1.PolicyInfo) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, serial := m.now(), policy.GetSerial()
	maps.DeleteFunc(m.lastSeen, func(_ uint64, at time.Time) bool { return now.Sub(at) >= m.span })
	highest := serial
	for seen := range m.lastSeen {
		highest = max(highest, seen)
	}
	if highest > serial {
		return fault.New(ErrStalePolicy, nil, "a replica answered under policy serial %d, and %d was seen in the last %s", serial, highest, m.span)
	}
	if m.lastSeen == nil {
		m.lastSeen = map[uint64]time.Time{}
	}
	m.lastSeen[serial], m.revision = now, policy.GetRevision()
	return nil
}

func (m *policyMemory) lastRevision() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.revision
}
