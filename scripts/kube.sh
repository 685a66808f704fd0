#!/bin/sh
# Puts etcd and kube-apiserver into bin/kube/MINOR/bin: from conda-forge where
# micromamba is on the path, and otherwise from setup-envtest.
set -eu

for version in 1.25.3 1.29.4 1.34.3; do
	minor=${version%.*}
	target=$PWD/bin/kube/$minor
	[ -x "$target/bin/kube-apiserver" ] && [ -x "$target/bin/etcd" ] && continue
	echo "fetching Kubernetes $minor"
	rm -rf "$target"
	if command -v micromamba >/dev/null; then
		micromamba create --yes --quiet --prefix "$target" --override-channels --channel conda-forge \
			"kubernetes-server=$version" etcd
	else
		fetched=$(go -C tools/setup-envtest tool setup-envtest use "$minor.x" --print path)
		mkdir -p "$target/bin"
		cp "$fetched/kube-apiserver" "$fetched/etcd" "$target/bin"
	fi
done
