package fault

import "strings"

// plainCause says in a few words what gRPC says in nested descriptions.
func plainCause(message string) string {
	after := func(marker string) (string, bool) {
		_, rest, found := strings.Cut(message, marker)
		return strings.ReplaceAll(strings.TrimSuffix(rest, `"`), `\"`, `"`), found
	}
	if cause, ok := after("x509: "); ok {
		return "its certificate is not accepted: " + cause
	}
	if cause, ok := after("remote error: tls: "); ok {
		return "it refused the TLS handshake: " + cause
	}
	if cause, ok := after("looking up "); ok {
		return "looking up " + cause
	}
	for _, known := range [][2]string{
		{"connection refused", "the connection was refused"},
		{"does not look like a TLS handshake", "it does not speak TLS"},
		{"error reading server preface",
			"it closed the connection at once; it may expect TLS, or another client certificate"},
		{"keepalive", "it stopped responding"},
		{"i/o timeout", "connecting timed out"},
		{"context deadline exceeded", "connecting timed out"},
		{"no route to host", "there is no route to it"},
		{"network is unreachable", "there is no route to it"},
		{"connection reset", "the connection was lost"},
		{"broken pipe", "the connection was lost"},
		{"EOF", "the connection was lost"},
		{"connection is draining", "it is shutting down"},
		{"goaway", "it is shutting down"},
	} {
		if strings.Contains(message, known[0]) {
			return known[1]
		}
	}
	if strings.Contains(message, "desc = ") {
		return "no connection could be made"
	}
	return message
}
