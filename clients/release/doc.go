// Package release asks which OpenShift release a Karpenter node class and its NodeClaims use,
// and writes the answer.
//
// Use [Karpenter] inside HyperShift's Karpenter operator, [Reconciler] to keep the classes' status
// as a controller of its own, and [Decide] in a loop of your own.
//
// In this package, to hold is to keep a class's node configuration during an upgrade, so that its nodes
// are replaced only once: see [Answer.Hold]. That is unrelated to [clients.IsHold], which reports an outage.
package release
