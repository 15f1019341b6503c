# shellcheck shell=bash

# Lists the project's own files whose names match any of the patterns.
sources() {
  local pattern
  for pattern in "$@"; do
    find . \( -name .git -o -path ./build -o -path './build-*' \) -prune -o \
      -type f -name "$pattern" -printf '%P\n'
  done | sort
}
