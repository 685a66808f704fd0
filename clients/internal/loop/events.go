package loop

import (
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/internal/fault"
)

// The reasons and notes of the Events that no decision gives.
const (
	reasonOutage      = "VerdictHolding"
	reasonBadInput    = "VerdictBadInput"
	reasonBackingOff  = "VerdictBackingOff"
	reasonWriteFailed = "VerdictWriteFailed"

	outageNote      = "Nothing is changed until there is an answer: "
	backingOffNote  = "Another controller keeps undoing this write, so verdict backs off: "
	writeFailedNote = "The decision could not be written: "
)

// Emit records an Event, unless the recorder is nil. Related may be nil too.
// It shortens the note, since the API server refuses one above 1 KiB.
func Emit(recorder events.EventRecorder, regarding, related client.Object, kind, reason, note string) {
	if recorder != nil {
		recorder.Eventf(regarding, related, kind, reason, "Decide", "%s", fault.Clip(note, 1000))
	}
}
