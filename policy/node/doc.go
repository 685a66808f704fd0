// Package node decides which nodes get the label that runs the global pull secret
// syncer. The syncer rewrites the kubelet's pull secret, which is safe only in
// pools that replace their nodes.
package node
