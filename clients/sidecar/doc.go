// Package sidecar asks how the token minter goes into a pod, and puts it there.
//
// It has no reconciler: the operator that renders a workload calls an [Injector] on it, which keeps the
// stored minters during an outage. Use [Injector.InjectComponent] in HyperShift's control plane components,
// [Injector.Inject] for any other workload, and [Decide] to get the change without making it.
package sidecar
