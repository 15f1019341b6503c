#!/usr/bin/env bash
# Runs the long tests: injected faults, random log histories, limits, real kills and the soak.
set -euo pipefail
./dev build tracectld tracectl store_test ingest_test

export TRACECTL_EFFORT=50
build/tests/store_test --gtest_brief=1 --gtest_filter='*CrashTest*:*DamagedCatalog*'
build/tests/ingest_test --gtest_brief=1 --gtest_filter='*HistoryTest.*'
python3 tests/soak/limits.py
python3 tests/soak/soak.py "$@"
