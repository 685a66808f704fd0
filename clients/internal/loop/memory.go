package loop

import (
	"maps"
	"strings"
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
	mu   sync.Mutex
	keys map[client.ObjectKey]*keyState
}

// keyState needs no lock, since no two passes run for one key.
type keyState struct {
	// said is what the last pass reported, by topic, and saying what this one has.
	said, saying       map[string]string
	counted, differing int
	writes             map[string]writeHistory
	now                func() time.Time
}

type writeHistory struct {
	intent string
	count  int
	last   time.Time
	// replaced is the resourceVersion that the last write was made over.
	replaced string
}

func (m *memory) recall(key client.ObjectKey) *keyState {
	m.mu.Lock()
	defer m.mu.Unlock()
	if state := m.keys[key]; state != nil {
		return state
	}
	return &keyState{saying: map[string]string{}, writes: map[string]writeHistory{}, now: time.Now}
}

// keep ends a pass.
func (m *memory) keep(decision string, key client.ObjectKey, s *keyState) {
	metrics.Differing.WithLabelValues(decision).Add(float64(s.differing - s.counted))
	s.counted, s.differing = s.differing, 0
	s.said, s.saying = s.saying, map[string]string{}
	maps.DeleteFunc(s.writes, func(_ string, h writeHistory) bool { return s.now().Sub(h.last) > forgetAfter })

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.keys == nil {
		m.keys = map[client.ObjectKey]*keyState{}
	}
	if m.keys[key] = s; len(s.said)+len(s.writes) == 0 {
		delete(m.keys, key)
	}
}

func (m *memory) forget(decision string, key client.ObjectKey) {
	s := m.recall(key)
	clear(s.writes)
	m.keep(decision, key, s)
}

// isNews says whether the last pass did not report the same.
func (s *keyState) isNews(topic, text string) bool {
	s.saying[topic] = text
	previous, ok := s.said[topic]
	return !ok || previous != text
}

// differs counts a subject that is left different from its decision, and says whether that is news.
func (s *keyState) differs(subject string, diff []string) bool {
	s.differing++
	return s.isNews("differs "+subject, strings.Join(diff, "\n"))
}

// pause says how long to wait before a write. Having to make the same one again
// and again means that another controller undoes it, and each round of such a fight
// can replace nodes.
func (s *keyState) pause(subject, intent string) time.Duration {
	h := s.writes[subject]
	if h.intent != intent || h.count < freeWrites {
		return 0
	}
	const mostDoublings = 10
	return min(firstPause<<min(h.count-freeWrites, mostDoublings), longestPause) - s.now().Sub(h.last)
}

// mayLag says whether the only sign of a fight is an object that a cache still has as
// it was before the last free write.
func (s *keyState) mayLag(subject, version string) bool {
	h := s.writes[subject]
	return h.count == freeWrites && h.replaced == version
}

func (s *keyState) replaced(subject, version string) {
	h := s.writes[subject]
	h.replaced = version
	s.writes[subject] = h
}

func (s *keyState) wrote(subject, intent string) {
	h := s.writes[subject]
	if h.intent != intent {
		h = writeHistory{intent: intent}
	}
	h.count, h.last = h.count+1, s.now()
	s.writes[subject] = h
}
