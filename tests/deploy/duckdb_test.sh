# shellcheck shell=bash
# The guide's DuckDB recipe finds the slow rank, and keeps times exact.
source tests/deploy/common.sh
use_build
start_daemon

bash -eo pipefail -c "$(recipe DuckDB)" | tee answer
expect "the slowest rank" "$(grep -oE '[0-9]+' answer | sed -n '/^[0-3]$/{p;q}')" 2
expect "events" "$(duckdb -csv -noheader history.duckdb 'SELECT count(*) FROM events')" \
  "$(tracectl query --count)"
expect "the last start" "$(duckdb -csv -noheader history.duckdb 'SELECT max(start_ns) FROM events')" \
  "$(tracectl query --format csv | tail -1 | cut -d, -f1)"
