// Package shoot asks whether a Gardener Shoot needs another reconcile, and writes the answer.
//
// Use [Gardenlet] inside a gardenlet, [Reconciler] in any other manager, and [Decide] in a loop of your own.
package shoot
