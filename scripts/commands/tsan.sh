#!/usr/bin/env bash
# Runs the tests of the store, ingest and util, where the threads are, under ThreadSanitizer.
# Cluster and rpc cannot be among them: gRPC keeps Abseil's locks inside its own classes, so the
# stand-ins of tests/tsan would give those another layout than its libraries were built with.
set -euo pipefail
source scripts/packages.sh
install_missing "${BUILD_PACKAGES[@]}" llvm-19 # Its symbolizer names the frames of a report.

cmake -S . -B build-tsan -G Ninja -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -DNDEBUG -w -fsanitize=thread -I$PWD/tests/tsan" \
  -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -DTRACECTL_GUI=OFF >/dev/null
cmake --build build-tsan --parallel "$(nproc)" --target store_test ingest_test util_test
export TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1"
ctest --test-dir build-tsan --tests-regex '^(store|ingest|util)$' --output-on-failure
