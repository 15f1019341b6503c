#!/usr/bin/env bash
# Measures speed and memory on inputs that it makes itself; --help lists the choices.
set -euo pipefail
source scripts/packages.sh
install_missing chromium chromium-driver openssl python3
./dev build tracectld tracectl tracectl-gui tracectl-bench
# Paths among the arguments are relative to where ./dev was called.
program=$PWD/build/tests/bench/tracectl-bench
cd "${OLDPWD:-.}"
exec "$program" "$@"
