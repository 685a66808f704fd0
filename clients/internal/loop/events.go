package loop

import (
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/internal/contract"
)

// The reasons of Events that no decision gives.
const (
	ReasonHolding    = "VerdictHolding"
	reasonBadInput   = "VerdictBadInput"
	reasonBackingOff = "VerdictBackingOff"
)

// HoldingNote is the text of the Event about a hold.
func HoldingNote(err error) string {
	return "Nothing is changed until there is an answer: " + err.Error()
}

// Emit records an Event. The API server refuses a note above 1 KiB.
func Emit(recorder events.EventRecorder, regarding client.Object, kind, reason, note string) {
	emit(recorder, regarding, nil, kind, reason, note)
}

func emit(recorder events.EventRecorder, regarding, related client.Object, kind, reason, note string) {
	recorder.Eventf(regarding, related, kind, reason, "Decide", "%s", contract.Clip(note, 1000))
}

// event records nothing while only watching: an Event is a write too.
// The recorder merges Events that differ only in their notes, so one about another
// object than it regards must name that object as related.
func (l *Loop) event(regarding Target, related client.Object, kind, reason, note string) {
	if !l.WatchOnly && regarding.Object != nil {
		emit(regarding.Cluster.GetEventRecorder("verdict-"+l.Decision), regarding.Object, related, kind, reason, note)
	}
}
