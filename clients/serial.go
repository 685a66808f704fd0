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
	lastSeen map[edition]sighting
	revision string
}

// edition orders answers: by the policy's serial, and then by the service's build.
type edition struct{ serial, rules uint64 }

type sighting struct {
	at       time.Time
	revision string
}

func (e edition) after(other edition) bool {
	return e.serial > other.serial || e.serial == other.serial && e.rules > other.rules
}

func (m *policyMemory) accept(policy *verdictv1.PolicyInfo) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, got := m.now(), edition{policy.GetSerial(), policy.GetRulesVersion()}
	maps.DeleteFunc(m.lastSeen, func(_ edition, s sighting) bool { return now.Sub(s.at) >= m.span })
	latest := got
	for seen := range m.lastSeen {
		if seen.after(latest) {
			latest = seen
		}
	}
	switch {
	case latest != got && m.lastSeen[latest].revision == policy.GetRevision():
		return nil // Equal revisions give equal answers, as when only the serial was raised.
	case latest.serial > got.serial:
		return fault.New(ErrStalePolicy, nil, "a replica answered under policy serial %d, and %d was seen in the last %s", got.serial, latest.serial, m.span)
	case latest.rules > got.rules:
		return fault.New(ErrStalePolicy, nil, "a replica answered with version %d of the rules, and %d was seen in the last %s", got.rules, latest.rules, m.span)
	}
	if m.lastSeen == nil {
		m.lastSeen = map[edition]sighting{}
	}
	m.lastSeen[got], m.revision = sighting{now, policy.GetRevision()}, policy.GetRevision()
	return nil
}

func (m *policyMemory) lastRevision() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.revision
}
