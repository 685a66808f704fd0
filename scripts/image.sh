#!/bin/sh
# Builds the image for IMAGE_PLATFORMS on IMAGE_BASE into DIST/image, as an OCI layout. It pushes nothing.
set -eu

: "${VERSION:?run make image}" "${LDFLAGS:?run make image}" "${BUILD_TAGS:?run make image}"
: "${IMAGE_BASE:=gcr.io/distroless/static-debian12:nonroot}"
: "${IMAGE_PLATFORMS:=linux/amd64 linux/arm64}" "${DIST:=dist}"

# ko reads this path as an image name, so it must be in lower case, as DIST need not be.
stage=bin/image-$$
trap 'rm -rf "$stage"' EXIT

labels=org.opencontainers.image.title=verdict
labels=$labels,org.opencontainers.image.version=$VERSION
labels=$labels,org.opencontainers.image.licenses=Apache-2.0

# The user is a number, so that the kubelet can tell that it is not root, whatever the base says.
GOFLAGS="$(go env GOFLAGS) -tags=$BUILD_TAGS" KO_DEFAULTBASEIMAGE=$IMAGE_BASE KO_DOCKER_REPO=verdict CGO_ENABLED=0 \
	bin/tools/ko build ./cmd/verdict \
	--bare --push=false --sbom=none --oci-layout-path "$stage" \
	--platform "$(echo "$IMAGE_PLATFORMS" | tr ' ' ,)" --ldflags "-s -w $LDFLAGS" --image-user 65532:65532 \
	--image-label "$labels" >/dev/null

mkdir -p "$DIST"
rm -rf "$DIST/image"
mv "$stage" "$DIST/image"
echo "built $DIST/image"
