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
	// differing is this loop's share of the gauge, which all loops of a decision add to.
	differing int
	closed    bool
}

// load returns a key's state at the start of a pass.
func (m *memory) load(key client.ObjectKey) *keyState {
	m.mu.Lock()
	defer m.mu.Unlock()
	if state := m.states[key]; state != nil {
		return state
	}
	return &keyState{
		reports:   map[string]string{},
		conflicts: map[string]int{},
		writes:    map[string]*writeHistory{},
		now:       time.Now,
	}
}

// store saves a key's state at the end of a pass, or drops it if it is empty.
func (m *memory) store(decision string, key client.ObjectKey, state *keyState) {
	growth := state.differing - state.lastDiffering
	state.endPass()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return
	}
	m.differing += growth
	metrics.Differing.WithLabelValues(decision).Add(float64(growth))
	if len(state.lastReports) == 0 && len(state.lastConflicts) == 0 && len(state.writes) == 0 {
		delete(m.states, key)
		return
	}
	if m.states == nil {
		m.states = map[client.ObjectKey]*keyState{}
	}
	m.states[key] = state
}

// close takes the loop's share off the gauge, and ignores passes that end later.
func (m *memory) close(decision string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	metrics.Differing.WithLabelValues(decision).Sub(float64(m.differing))
	m.differing = 0
	m.closed = true
}

// keyState needs no lock, since no two passes run for one key at once.
type keyState struct {
	// reports has the texts that this pass reported, by topic, and lastReports those of the pass before.
	reports, lastReports map[string]string
	// differing counts the subjects that this pass leaves different from their decisions.
	differing, lastDiffering int
	// conflicts counts the conflicts in a row, for each subject that had one in this pass.
	conflicts, lastConflicts map[string]int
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

func (s *keyState) endPass() {
	s.lastConflicts = s.conflicts
	s.conflicts = map[string]int{}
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

// countConflict returns how many passes in a row have now had a conflict for the subject.
func (s *keyState) countConflict(subject string) int {
	s.conflicts[subject] = s.lastConflicts[subject] + 1
	return s.conflicts[subject]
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
