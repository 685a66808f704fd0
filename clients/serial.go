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
	seen     map[policyVersion]lastAnswer
	revision string
}

// accept records an answer's policy, or returns ErrStalePolicy if a newer one was seen within the span.
func (m *policyMemory) accept(policy *verdictv1.PolicyInfo) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.now()
	maps.DeleteFunc(m.seen, func(_ policyVersion, last lastAnswer) bool { return now.Sub(last.at) >= m.span })
	got := policyVersion{policy.GetSerial(), policy.GetRulesVersion()}
	latest := got
	for version := range m.seen {
		if version.after(latest) {
			latest = version
		}
	}
	switch {
	case latest != got && m.seen[latest].revision == policy.GetRevision():
		return nil // Equal revisions give equal answers, as when only the serial was raised.
	case latest.serial > got.serial:
		const format = "a replica answered under policy serial %d, and %d was seen in the last %s"
		return fault.New(ErrStalePolicy, nil, format, got.serial, latest.serial, m.span)
	case latest.rules > got.rules:
		const format = "a replica answered with version %d of the rules, and %d was seen in the last %s"
		return fault.New(ErrStalePolicy, nil, format, got.rules, latest.rules, m.span)
	}
	if m.seen == nil {
		m.seen = map[policyVersion]lastAnswer{}
	}
	m.revision = policy.GetRevision()
	m.seen[got] = lastAnswer{at: now, revision: m.revision}
	return nil
}

func (m *policyMemory) lastRevision() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.revision
}

// policyVersion orders answers: by the policy's serial, and then by the version of the service's rules.
type policyVersion struct{ serial, rules uint64 }

func (v policyVersion) after(other policyVersion) bool {
	return v.serial > other.serial || v.serial == other.serial && v.rules > other.rules
}

// lastAnswer is the most recent answer under one policyVersion.
type lastAnswer struct {
	at       time.Time
	revision string
}
