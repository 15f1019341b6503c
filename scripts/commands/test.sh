#!/usr/bin/env bash
# Builds everything, then runs the linters and all tests.
set -euo pipefail
source scripts/packages.sh
install_missing "${BUILD_PACKAGES[@]}" "${LINT_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
./dev build all
./dev lint
# Debian 12 has no py-spy.
PATH=$PATH:$PWD/build/py-spy/bin
command -v py-spy >/dev/null ||
  micromamba create -q -y -p "$PWD/build/py-spy" -c conda-forge py-spy ||
  echo "warning: the test outside_stacks is SKIPPED; put py-spy or micromamba on the PATH." >&2
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --timeout 600
