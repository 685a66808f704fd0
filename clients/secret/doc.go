// Package secret asks who writes an Azure credentials Secret, and writes the owner's keys.
// No value that it reads from a Secret leaves the process.
//
// Use [Reconciler] to run that as a controller of its own, [Writer] inside an operator's reconcile
// that reports the outcome, and [Decide] to get the change without writing it.
package secret
