# shellcheck shell=bash
# What the commands of a transcript may call. run.py describes transcripts.
corpus=$(dirname "${BASH_SOURCE[0]}")
daemon=

# The rules that read the logs of `generate logs`.
export RULES=$corpus/rules.yaml

generate() { python3 -B "$corpus/generate.py" "$@"; }

# Starts the daemon that tracectl then asks, and returns once it has read its files.
start_daemon() {
  tracectld --listen "$TRACECTL_SERVER" --state-dir "$TMPDIR/state" --host this-node "$@" \
    >"$TMPDIR/daemon.log" 2>&1 &
  daemon=$!
  until tracectl wait 2>/dev/null; do
    kill -0 "$daemon" 2>/dev/null || { cat "$TMPDIR/daemon.log" >&2 && return 1; }
    sleep 0.05
  done
}

stop_daemon() {
  [[ -z $daemon ]] || { kill "$daemon" && wait "$daemon"; }
  daemon=
}
trap stop_daemon EXIT
