#!/usr/bin/env bash
# debs.sh STAGED VERSION OUTPUT: packs what stage.sh installed into Debian packages.
set -euo pipefail
staged=$1 version=$2 output=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/source"
cp -a "$staged" "$work/source/usr"
cp -a deploy/debian "$work/source/"
if [[ -n ${DEBFULLNAME:-} && -n ${DEBEMAIL:-} ]]; then
  maintainer="$DEBFULLNAME <$DEBEMAIL>" awk '/^Maintainer:/ { $0 = $1 " " ENVIRON["maintainer"] } 1' \
    deploy/debian/control >"$work/source/debian/control"
fi
cp deploy/systemd/sysusers.conf "$work/source/debian/tracectl.sysusers"
{
  cat LICENSE
  printf '\nThe programs contain gRPC, upb, Abseil, RE2, Protocol Buffers and CLI11:\n\n'
  cat /usr/share/doc/lib{grpc-dev,absl-dev,re2-dev,protobuf-dev,cli11-dev}/copyright
} >"$work/source/debian/copyright"
cat >"$work/source/debian/changelog" <<END
tracectl ($version) bookworm; urgency=medium

  * Release $version.

 -- $(sed -n 's/^Maintainer: //p' "$work/source/debian/control")  $(date -R)
END

(cd "$work/source" && DH_QUIET=1 dpkg-buildpackage --build=binary --no-sign --no-pre-clean &>log) ||
  { cat "$work/source/log" >&2 && exit 1; }
mv "$work"/*.deb "$output/"
lintian --fail-on error "$output"/*.deb
