package plan

import (
	"encoding/base64"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operator-verdict/verdict/internal/object"
)

const redacted = "REDACTED"

// redact hides every value that was read from a Secret. Those that the decision
// sets come from the hosted cluster's spec, and stay.
func redact(secret, before object.Fields, decided []string) {
	var hidden []string
	for _, section := range []string{"data", "stringData"} {
		for key, value := range object.At(before, section) {
			text, _ := value.(string)
			hidden = append(hidden, text)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				hidden = append(hidden, string(decoded))
			}
			_, kept := object.At(secret, section)[key]
			// A value in data that stringData overrides is not the decided one.
			_, shadowed := object.At(secret, "stringData")[key]
			if kept && (!slices.Contains(decided, key) || section == "data" && shadowed) {
				object.At(secret, section)[key] = redacted
			}
		}
	}

	// Other tools keep a copy of the object in an annotation, as kubectl does.
	const minLength = 6 // A shorter value would match by chance.
	annotations := object.At(secret, "metadata", "annotations")
	for key, value := range annotations {
		text, _ := value.(string)
		isQuoted := func(h string) bool { return len(h) >= minLength && strings.Contains(text, h) }
		looksLikeCopy := strings.Contains(text, `"data"`) || strings.Contains(text, `"stringData"`)
		if key == corev1.LastAppliedConfigAnnotation || looksLikeCopy || slices.ContainsFunc(hidden, isQuoted) {
			annotations[key] = redacted
		}
	}
}
