#!/bin/sh
# Writes DIST/client: gen, clients and what they import, as a module with the versions of scripts/client.mod.
set -eu

: "${DIST:=dist}"
export GOWORK=off

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
module=$stage/client
mkdir "$module"

# Each line is a package's import path, joined with the name of one of its files.
go list -deps -f '{{if and .Module .Module.Main}}{{$path := .ImportPath}}
{{range .GoFiles}}{{$path}}/{{.}} {{end}}
{{range .IgnoredGoFiles}}{{$path}}/{{.}} {{end}}
{{range .EmbedFiles}}{{$path}}/{{.}} {{end}}
{{end}}' ./gen/... ./clients/... >"$stage/files"

prefix=$(go list -m)/
# shellcheck disable=SC2013 # Several names share a line, and none has a space.
for file in LICENSE $(cat "$stage/files"); do
	file=${file#"$prefix"}
	case $file in *_test.go) continue ;; esac
	mkdir -p "$module/$(dirname "$file")"
	cp "$file" "$module/$file"
done

cp scripts/client.mod "$module/go.mod"
go -C "$module" mod tidy

# Tidying takes the newest version of a module that scripts/client.mod lacks, which may raise others too.
requirements() { awk '$1 == "go" || $2 ~ /^v[0-9]/ {print $1, $2}' "$1"; }
requirements scripts/client.mod >"$stage/allowed"
if requirements "$module/go.mod" | grep -Fxvf "$stage/allowed" >&2; then
	echo "the clients need the versions above, which scripts/client.mod does not list" >&2
	echo "drop the new import, or list its module there at the version that HyperShift 4.20 has" >&2
	exit 1
fi

mkdir -p "$DIST"
rm -rf "$DIST/client"
mv "$module" "$DIST/client"
echo "wrote $DIST/client"
