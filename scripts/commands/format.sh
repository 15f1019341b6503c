#!/usr/bin/env bash
# Formats the C++ and .proto files in place.
set -euo pipefail
source scripts/packages.sh
source scripts/sources.sh
install_missing clang-format-19
sources '*.cc' '*.h' '*.proto' | xargs clang-format-19 -i
