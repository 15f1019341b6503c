#!/usr/bin/env bash
# Builds everything, then runs the linters and all tests.
set -euo pipefail
source scripts/packages.sh
install_missing "${BUILD_PACKAGES[@]}" "${LINT_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
./dev build all
./dev lint
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --timeout 600
