#!/bin/sh
# Holds the protos and the Go API to the baseline in api/. "check" fails on a
# breaking change. "write" does too, and otherwise adds what is new to the baseline.
set -eu

module=$(go list -m)
tools=${TOOLS:-bin/tools}

"$tools/buf" breaking --against api/proto.binpb || {
	echo "the change above breaks callers of the released contract" >&2
	exit 1
}

# apidiff exits 0 whatever it finds, and names each internal package that it passes over.
found=$("$tools/apidiff" -m -incompatible api/go.apidiff "$module" 2>&1) || { echo "$found" >&2; exit 1; }
broken=$(echo "$found" | sed '/^Ignoring internal package/d')
if [ -n "$broken" ]; then
	printf '%s\n%s\n' "$broken" "the change above breaks programs that use the released Go API" >&2
	exit 1
fi

if [ "$1" = write ]; then
	"$tools/buf" build --exclude-source-info --output api/proto.binpb
	# Without -trimpath the baseline would hold the paths of whoever wrote it.
	GOFLAGS="$(go env GOFLAGS) -trimpath" "$tools/apidiff" -m -w api/go.apidiff "$module"
fi
