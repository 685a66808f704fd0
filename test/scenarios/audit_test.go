package scenarios

import (
	"bufio"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
)

// request is a line of an API server's audit log.
type request struct {
	Verb           string
	User           struct{ Username string }
	ObjectRef      struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus struct{ Code int }
}

func (r request) isWrite() bool { return !slices.Contains([]string{"get", "list", "watch"}, r.Verb) }

// requests describes the matching requests of the scenario's operators, like "patch shoots/fern/status".
func (s *scenario) requests(match func(request) bool) []string {
	var found []string
	for server, start := range s.auditStart {
		file, err := os.Open(server.auditLog)
		require.NoError(s, err)
		for lines := bufio.NewScanner(io.NewSectionReader(file, start, math.MaxInt64-start)); lines.Scan(); {
			var r request
			// The first line and the last may be torn.
			if json.Unmarshal(lines.Bytes(), &r) == nil && strings.HasPrefix(r.User.Username, s.name("")) && match(r) {
				target := path.Join(r.ObjectRef.Resource, s.short(r.ObjectRef.Name), r.ObjectRef.Subresource)
				found = append(found, r.Verb+" "+target)
			}
		}
		require.NoError(s, file.Close())
	}
	return found
}

// attempts is every write that was sent, stored or not, Events and Leases too.
func (s *scenario) attempts() []string { return s.requests(request.isWrite) }

// writes lists the writes that were stored, without Events and Leases.
func (s *scenario) writes() []string {
	return s.requests(func(r request) bool {
		return r.isWrite() && r.ResponseStatus.Code < http.StatusMultipleChoices && !isBookkeeping(r)
	})
}

func isBookkeeping(r request) bool {
	return r.ObjectRef.Resource == "events" || r.ObjectRef.Resource == "leases"
}

// refusals is what RBAC turned down, each once.
func (s *scenario) refusals() []string {
	refused := s.requests(func(r request) bool { return r.ResponseStatus.Code == http.StatusForbidden })
	slices.Sort(refused)
	return slices.Compact(refused)
}

// events returns the Events with a reason about the scenario's objects.
// A repeated Event appears as often as it was recorded.
func (s *scenario) events(reason string) []eventsv1.Event {
	var found []eventsv1.Event
	for server := range s.auditStart {
		var list eventsv1.EventList
		require.NoError(s, server.List(s.Context(), &list))
		for _, event := range list.Items {
			if event.Reason != reason || !strings.HasPrefix(event.Regarding.Namespace+event.Regarding.Name, s.id) {
				continue
			}
			found = append(found, event)
			if event.Series != nil {
				found = append(found, slices.Repeat([]eventsv1.Event{event}, int(event.Series.Count)-1)...)
			}
		}
	}
	return found
}

func (s *scenario) awaitEvent(reason string) eventsv1.Event {
	s.Helper()
	s.await("an Event "+reason, func() bool { return len(s.events(reason)) > 0 })
	return s.events(reason)[0]
}
