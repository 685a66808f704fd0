package loop

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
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

// eventType is that of the Event about a write. One that only reports why nothing can be done is a warning.
func eventType(d *verdictv1.Decision) string {
	if d.GetAction() == verdictv1.Action_ACTION_REJECT || d.GetAction() == verdictv1.Action_ACTION_WAIT {
		return corev1.EventTypeWarning
	}
	return corev1.EventTypeNormal
}

// Emit records an Event, unless the recorder is nil.
func Emit(recorder events.EventRecorder, regarding client.Object, kind, reason, note string) {
	if recorder != nil {
		emit(recorder, regarding, nil, kind, reason, note)
	}
}

// emit shortens the note, since the API server refuses one above 1 KiB.
func emit(recorder events.EventRecorder, regarding, related client.Object, kind, reason, note string) {
	recorder.Eventf(regarding, related, kind, reason, "Decide", "%s", fault.Clip(note, 1000))
}

// event records nothing while only watching: an Event is a write too.
// The recorder merges Events that differ only in their notes, so one about another
// object than it regards must name that object as related.
func (l *Loop) event(regarding Target, related client.Object, kind, reason, note string) {
	if !l.WatchOnly && regarding.Object != nil {
		emit(l.recorders[regarding.Cluster], regarding.Object, related, kind, reason, note)
	}
}
