package loop

import (
	"maps"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/internal/metrics"
)

const (
	// freeWrites is how often the same write is repeated at once. Someone may well undo it by accident.
	freeWrites   = 3
	firstPause   = time.Minute
	longestPause = time.Hour
	// forgetAfter must exceed longestPause, or each long pause would earn new free writes.
	forgetAfter = 2 * longestPause
)

// memory is what a loop knows of a key from earlier passes. Losing it costs only a
// repeated Event or a few repeated writes.
type memory struct {
	mu     sync.Mutex
	states map[client.ObjectKey]*keyState
}

// load returns a key's state at the start of a pass.
func (m *memory) load(key client.ObjectKey) *keyState {
	m.mu.Lock()
	defer m.mu.Unlock()
	if state := m.states[key]; state != nil {
		return state
	}
	return &keyState{reports: map[string]string{}, writes: map[string]*writeHistory{}, now: time.Now}
}

// store saves a key's state at the end of a pass, or drops it if it is empty.
func (m *memory) store(decision string, key client.ObjectKey, state *keyState) {
	state.endPass(decision)
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(state.lastReports) == 0 && len(state.writes) == 0 {
		delete(m.states, key)
		return
	}
	if m.states == nil {
		m.states = map[client.ObjectKey]*keyState{}
	}
	m.states[key] = state
}

// keyState needs no lock, since no two passes run for one key at once.
type keyState struct {
	// reports has the texts that this pass reported, by topic, and lastReports those of the pass before.
	reports, lastReports map[string]string
	// differing counts the subjects that this pass leaves different from their decisions.
	differing, lastDiffering int
	writes                   map[string]*writeHistory // by subject
	now                      func() time.Time
}

// writeHistory counts the writes in a row that had the same intent.
type writeHistory struct {
	intent string
	count  int
	last   time.Time
	// replacedVersion is the resourceVersion that the last complete write was made over.
	replacedVersion string
}

func (s *keyState) endPass(decision string) {
	metrics.Differing.WithLabelValues(decision).Add(float64(s.differing - s.lastDiffering))
	s.lastDiffering = s.differing
	s.differing = 0
	s.lastReports = s.reports
	s.reports = map[string]string{}
	maps.DeleteFunc(s.writes, func(_ string, h *writeHistory) bool { return s.now().Sub(h.last) > forgetAfter })
}

// reportOnce calls report, unless the pass before had the same text for the topic.
func (s *keyState) reportOnce(topic, text string, report func()) {
	s.reports[topic] = text
	if last, found := s.lastReports[topic]; !found || last != text {
		report()
	}
}

// pause says how long to wait before a write. Having to make the same one again
// and again means that another controller undoes it, and each round of such a fight
// can replace nodes.
func (s *keyState) pause(subject, intent string) time.Duration {
	h := s.writes[subject]
	if h == nil || h.intent != intent || h.count < freeWrites {
		return 0
	}
	const mostDoublings = 10
	doublings := min(h.count-freeWrites, mostDoublings)
	return min(firstPause<<doublings, longestPause) - s.now().Sub(h.last)
}

// cacheMayLag says whether an object is still at the version that the last free write replaced.
// That shows a cache that is behind, and not that someone undid the write.
func (s *keyState) cacheMayLag(subject, version string) bool {
	h := s.writes[subject]
	return h != nil && h.count == freeWrites && h.replacedVersion == version
}

// countWrite adds a write to a subject's history, which it returns. A new intent starts a new history.
func (s *keyState) countWrite(subject, intent string) *writeHistory {
	h := s.writes[subject]
	if h == nil || h.intent != intent {
		h = &writeHistory{intent: intent}
		s.writes[subject] = h
	}
	h.count++
	h.last = s.now()
	return h
}
