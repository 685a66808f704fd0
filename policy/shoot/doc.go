// Package shoot decides whether a Gardener Shoot needs another reconcile. It reads
// state only, so that after any failed write the next question finishes the work.
package shoot
