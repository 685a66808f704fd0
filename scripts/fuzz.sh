#!/bin/sh
# Runs each fuzz target for the given time. Go takes one target at a time.
# Left alone, it can spend all of that time shrinking one large input.
set -eu

targets() {
	grep -r --include '*_test.go' '^func Fuzz' . | sed 's|/[^/]*:func \(Fuzz[A-Za-z]*\).*| \1|' | sort
}

targets | while read -r package target; do
	echo "== $package $target"
	go test "$package" -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 1s
done
