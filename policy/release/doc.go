// Package release decides which OpenShift release a Karpenter node class carries.
// A change replaces every node of the class, so it follows what the control plane
// has finished, never what it has been asked for.
package release
