// Package node asks which nodes of a guest cluster get the global pull secret syncer's label,
// and writes the answer.
//
// Use [Reconciler] to run that as a controller, and [Decide] in a loop of your own.
package node
