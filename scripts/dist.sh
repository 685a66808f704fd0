#!/bin/sh
# Builds a static archive for each of PLATFORMS into DIST, with the contract as a descriptor set, and their checksums.
set -eu

: "${VERSION:?run make dist}" "${LDFLAGS:?run make dist}" "${BUILD_TAGS:?run make dist}"
: "${PLATFORMS:=linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}" "${DIST:=dist}"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$DIST" "$stage/out"

# An archive should not say who built it.
case $(tar --version) in
*GNU*) owner="--owner=0 --group=0 --numeric-owner" ;;
*) owner="--uid=0 --gid=0 --numeric-owner" ;;
esac

for platform in $PLATFORMS; do
	os=${platform%/*} arch=${platform#*/}
	name=verdict_${VERSION}_${os}_$arch
	echo "building $DIST/$name.tar.gz"
	mkdir "$stage/$name"
	# ko builds with the same flags, so the image shares this build's cache.
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -tags "$BUILD_TAGS" -ldflags "-s -w $LDFLAGS" \
		-o "$stage/$name/verdict" ./cmd/verdict
	cp -R LICENSE examples "$stage/$name"
	# shellcheck disable=SC2086 # Several options.
	COPYFILE_DISABLE=1 tar -czf "$stage/out/$name.tar.gz" $owner -C "$stage" "$name"
done
cp server/verdict.binpb "$stage/out"

sha256() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }
(cd "$stage/out" && sha256 verdict*) >"$stage/SHA256SUMS"
rm -f "$DIST"/verdict_*.tar.gz
mv "$stage"/out/* "$stage/SHA256SUMS" "$DIST"
