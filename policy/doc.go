// Package policy holds the rules, the policy file that tunes them, and the Engine
// that answers with them.
//
// An Engine is a grpc.ClientConnInterface, so a program can decide in process with
// the same clients that it would point at the service. Do that when one team
// releases every operator at once: the service earns its network hop only where a
// rule must change without an operator release.
package policy
