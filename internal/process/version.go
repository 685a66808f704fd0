// Package process is what the running program says about itself: its version, and its probes over HTTP.
package process

import "runtime/debug"

// version is set by the linker in a release build.
var version string

// Version is the release, else the module version that `go install` recorded, else "devel".
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
