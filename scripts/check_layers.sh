#!/usr/bin/env bash
# Fails if a folder includes a header from a layer that it must not know, or if any folders include
# each other in a circle. The linker alone would miss inline code, and sees only whole layers.
set -euo pipefail

status=0
# forbid FOLDER PATTERN: no include in FOLDER may start with the extended regex PATTERN.
forbid() {
  if grep -rnE "^#include [\"<]($2)" "$1"; then
    echo "error: $1 must not include the headers above; see docs/architecture.md" >&2
    status=1
  fi
}

layers=(model formats index store ingest migration outside query analysis sql log_tools backend report cluster rpc app)
for i in "${!layers[@]}"; do
  for later in "${layers[@]:i+1}"; do
    forbid "daemon/${layers[i]}" "daemon/$later/"
  done
  [[ ${layers[i]} =~ ^(cluster|rpc|app)$ ]] || forbid "daemon/${layers[i]}" 'grpc|.*\.grpc\.pb\.h'
done
forbid daemon/index daemon/formats/
forbid daemon/store daemon/formats/
forbid daemon/query 'daemon/(ingest|outside)/'
forbid daemon clients/
forbid clients daemon/
forbid dial 'clients/|daemon/'
forbid present 'clients/|daemon/|dial/'
forbid util 'clients/|daemon/|dial/|present/'

# Inside a layer the order is not listed anywhere: it is enough that one exists.
for layer in daemon/*/ clients/*/ dial/ present/ util/; do
  circle=$(grep -rE --include='*.cc' --include='*.h' "^#include \"$layer" "$layer" |
    grep -vE '\.(pb\.h|inc)"' | sed -E 's|/[^/]*:#include "| |; s|/[^/]*$||' | sort -u |
    tsort 2>&1 >/dev/null | sed -n 's/^tsort: \([^ ]*\)$/\1/p' | sort -u | xargs) || true
  if [[ -n $circle ]]; then
    echo "error: these folders include each other in a circle: $circle" >&2
    status=1
  fi
done
exit "$status"
