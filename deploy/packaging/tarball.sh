#!/usr/bin/env bash
# tarball.sh STAGED VERSION OUTPUT: packs what stage.sh installed, with every library that it
# loads, down to the C library.
set -euo pipefail
staged=$1 version=$2 output=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

root=$work/tracectl-$version
cp -a "$staged" "$root"
licences=$root/share/doc/tracectl/licences
mkdir -p "$root/lib/bundled" "$licences"
cp LICENSE "$licences/tracectl"
cp -rL /usr/share/common-licenses "$licences/"

libraries=()
for name in tracectl tracectld tracectl-gui; do
  home=$root/libexec/$name
  mkdir -p "$home"
  mv "$root/bin/$name" "$home/program"
  install -m 755 deploy/packaging/launcher.sh "$root/bin/$name"
  cp -L "$(ldd "$home/program" | awk '$1 ~ /^\// { print $1 }')" "$home/$name"
  mapfile -t -O "${#libraries[@]}" libraries < <(ldd "$home/program" | awk '$2 == "=>" { print $3 }')
done
mapfile -t libraries < <(printf '%s\n' "${libraries[@]}" | sort -u)
cp -L "${libraries[@]}" "$root/lib/bundled/"

# Cluster nodes seldom have fonts, let alone Chinese ones or emoji.
install -D -m 644 -t "$root/share/tracectl/fonts" deploy/packaging/fonts.conf \
  /usr/share/fonts/opentype/{inter/Inter-{Regular,Medium,SemiBold}.otf,noto/NotoSansCJK-Regular.ttc} \
  /usr/share/fonts/truetype/ancient-scripts/Symbola_hint.ttf

# The licence and the version of each Debian package that the tarball holds code of. dpkg may know
# a library under /lib or under /usr/lib.
for package in $(dpkg-query --search "${libraries[@]/#\/lib/*/lib}" | cut -d: -f1 | sort -u) \
  libgrpc-dev libabsl-dev libre2-dev libprotobuf-dev libcli11-dev libimgui-dev libstb-dev \
  fonts-inter fonts-noto-cjk fonts-symbola; do
  cp -L "/usr/share/doc/$package/copyright" "$licences/$package"
  dpkg-query --show -f '${Package}: Debian source package ${source:Package} ${source:Version}\n' \
    "$package" >>"$licences/SOURCES"
done

tar -C "$work" --owner 0 --group 0 --mode go-w,a+rX -czf "$output/tracectl-$version-linux-$(uname -m).tar.gz" \
  "tracectl-$version"
