#!/usr/bin/env bash
# Tries the packages and the deployment guide with real servers. Use a machine that you can discard.
set -euo pipefail
source scripts/packages.sh
# On a machine with systemd, Debian starts these servers as it installs them.
install_missing "${DEPLOY_TEST_PACKAGES[@]}"

# With arguments, such as "ssh tarball", runs those tests on the packages that are there.
if (($# == 0)); then
  ./dev package
  mapfile -t names < <(basename -s _test.sh tests/deploy/*_test.sh)
  set -- "${names[@]}"
fi
if [[ " $* " == *" duckdb "* ]] && ! command -v duckdb >/dev/null; then
  [[ -x build/duckdb/bin/duckdb ]] ||
    micromamba create -q -y -p "$PWD/build/duckdb" -c conda-forge duckdb-cli ||
    echo "Debian 12 has no DuckDB; put duckdb or micromamba on the PATH." >&2
  PATH=$PATH:$PWD/build/duckdb/bin
fi

as_root=() failed=()
((EUID == 0)) || as_root=(sudo)
for name in "$@"; do
  echo "== $name"
  # Each has a network of its own, with only loopback, and its processes and mounts end with it.
  "${as_root[@]}" unshare --net --mount --uts --ipc --pid --kill-child --mount-proc \
    env -i PATH="$PATH:/usr/sbin:/sbin" bash "tests/deploy/${name}_test.sh" || failed+=("$name")
done
echo "${failed[*]:+Failed: }${failed[*]:-All passed.}"
((${#failed[@]} == 0))
