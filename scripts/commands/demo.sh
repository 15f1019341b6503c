#!/usr/bin/env bash
# Builds, then follows two simulated jobs live, and finds the slow rank and the stuck one.
set -euo pipefail
source scripts/packages.sh
install_missing python3
./dev build

PATH=$PWD/build/bin:$PATH
scratch=$(mktemp -d /tmp/tracectl-demo-XXXXXX)
trap 'jobs -p | xargs -r kill 2>/dev/null; wait; rm -rf "$scratch"' EXIT
export TRACECTL_SERVER=unix:$scratch/socket TRACECTL_HOSTS=

python3 examples/simulated_job.py "$scratch/gpt" &
TRACECTL_SERVER=unix:$scratch/no-daemon tracectl run --dir "$scratch/quiet" -- \
  python3 examples/quiet_job.py "$scratch/data" &>/dev/null &
tracectld --watch "$scratch/gpt" --rules examples/rules.yaml \
  --state-dir "$scratch/state" --listen "$TRACECTL_SERVER" 2>"$scratch/daemon.log" &
daemon=$!
until tracectl status &>/dev/null && grep -qs 'step 40 done' "$scratch/gpt/rank3.log"; do
  kill -0 "$daemon" 2>/dev/null || { cat "$scratch/daemon.log" >&2 && exit 1; }
  sleep 0.1
done
tracectl wait

# show CAPTION ARGUMENT... runs tracectl as if it had been typed.
show() {
  local bold='' plain=''
  if [[ -t 1 ]]; then bold=$'\e[1m' plain=$'\e[0m'; fi
  printf '\n# %s\n%s$ tracectl %s%s\n' "$1" "$bold" "${*:2}" "$plain"
  tracectl "${@:2}"
}

show "A job of four ranks is running, and a daemon follows its logs and profiler traces." sources
show "Logs and traces share one timeline." query --rank 0 --range 4s..4.01s --min-dur 1ms
show "New events arrive as their lines are written." \
  query --follow --range -1ms.. --rank 0 --name loss --limit 6
show "The steps have become slow. Who is to blame?" stragglers
show "The GPUs of the other ranks spend that time waiting in the all-reduce." breakdown

printf '\n# A second job runs under "tracectl run". Only its rank 0 prints, and it has gone quiet:\n'
tracectl why "$scratch/quiet" --wait >/dev/null
tail -qn 2 "$scratch"/quiet/output-*.log
show "Why?" why "$scratch/quiet"
show "Where is each rank?" stacks "$scratch/quiet"

if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; then
  show "The first job in a window. Closing it ends the demo." view
else
  show "There is no display for a window, so here is a picture of the first job." \
    view --screenshot build/demo.png
  if [[ -t 0 && -t 1 ]]; then
    printf '\nThe job goes on. To query it from another terminal:\n'
    printf '  export TRACECTL_SERVER=%q PATH=%q:%s\n' "$TRACECTL_SERVER" "$PWD/build/bin" "\$PATH"
    printf 'There, "tracectl view --web" shows it in a browser.\n'
    read -rp "Press Enter to end the demo. "
  fi
fi
