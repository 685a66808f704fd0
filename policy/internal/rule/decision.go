// Package rule holds what the rules share: ways to word a decision, to trace it,
// and to plug into the engine.
package rule

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

// Reason is a decision's stable CamelCase word. A released one is never renamed.
type Reason string

// Apply says: make it so.
func Apply(reason Reason, format string, args ...any) *verdictv1.Decision {
	return decision(verdictv1.Action_ACTION_APPLY, reason, fmt.Sprintf(format, args...))
}

// None says: there is nothing to do.
func None(reason Reason, format string, args ...any) *verdictv1.Decision {
	return decision(verdictv1.Action_ACTION_NONE, reason, fmt.Sprintf(format, args...))
}

// Reject says: that is not allowed.
func Reject(reason Reason, format string, args ...any) *verdictv1.Decision {
	return decision(verdictv1.Action_ACTION_REJECT, reason, fmt.Sprintf(format, args...))
}

// Wait says: not known yet, ask again.
func Wait(after time.Duration, reason Reason, format string, args ...any) *verdictv1.Decision {
	d := decision(verdictv1.Action_ACTION_WAIT, reason, fmt.Sprintf(format, args...))
	d.RetryAfter = durationpb.New(after)
	return d
}

func decision(action verdictv1.Action, reason Reason, message string) *verdictv1.Decision {
	return &verdictv1.Decision{Action: action, Reason: string(reason), Message: message}
}

// Names lists the first few names, so that a message stays a sentence.
func Names(names []string) string {
	const most = 8
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
