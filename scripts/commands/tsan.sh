#!/usr/bin/env bash
# Runs the tests of the layers that have threads, and real daemons, under ThreadSanitizer.
set -euo pipefail
source scripts/packages.sh
install_missing "${BUILD_PACKAGES[@]}" llvm-19 openssl # llvm's symbolizer names a report's frames.

mkdir -p build-tsan
locks=$PWD/build-tsan/abseil_locks.o
clang++-19 -std=c++20 -O1 -DNDEBUG -c tests/tsan/abseil_locks.cc -o "$locks"
wraps=$(nm "$locks" | sed -n 's/.* __wrap_/-Wl,--wrap=/p' | xargs)
cmake -S . -B build-tsan -G Ninja -DCMAKE_BUILD_TYPE=Sanitize -DTRACECTL_GUI=OFF \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -DNDEBUG -w -fsanitize=thread" \
  -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -DCMAKE_CXX_STANDARD_LIBRARIES="$locks $wraps" >/dev/null
cmake --build build-tsan --parallel "$(nproc)" --target {util,store,ingest,cluster,e2e}_test

# A daemon's report would be lost with its output, so all go to files.
reports=$PWD/build-tsan/reports
rm -rf "$reports"
mkdir "$reports"
export TSAN_OPTIONS="ignore_noninstrumented_modules=1 log_path=$reports/race"
status=0
ctest --test-dir build-tsan --tests-regex '^(util|store|ingest|cluster|e2e)$' --output-on-failure ||
  status=$?
! grep -rh '' "$reports" && exit "$status"
