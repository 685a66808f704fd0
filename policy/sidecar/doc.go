// Package sidecar decides how the token minter goes into a pod. As an ordinary
// container it races the container that reads the token. As a native sidecar
// with a startup probe it cannot, but not every cluster runs those.
package sidecar
