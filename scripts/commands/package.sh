#!/usr/bin/env bash
# Builds the Debian packages and the relocatable tarball into build/packages.
set -euo pipefail
source scripts/packages.sh
install_missing "${PACKAGING_PACKAGES[@]}"
./dev build

output=$PWD/build/packages staged=$PWD/build/staged
rm -rf "$output" "$staged"
mkdir -p "$output"
version=$(build/bin/tracectl --version | cut -d' ' -f2)
bash deploy/packaging/stage.sh "$staged"
bash deploy/packaging/debs.sh "$staged" "$version" "$output"
bash deploy/packaging/tarball.sh "$staged" "$version" "$output"
ls -sh1 build/packages/*
