# shellcheck shell=bash
# Sets the scene for a test that `./dev deploy-test` runs: empty runtime directories, and a job of
# four ranks in $job. The working directory is $scratch.
set -euo pipefail
((BASHPID == 1)) || { echo "Run this through ./dev deploy-test." >&2 && exit 2; }

ip link set lo up
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /var/tmp
checkout=$PWD scratch=/var/tmp/test
job=$scratch/gpt
export HOME=$scratch/home USER=root TZ=UTC TRACECTL_CONFIG=/dev/null LANG=C.UTF-8
mkdir -p "$HOME"
cd "$scratch"
python3 "$checkout/examples/simulated_job.py" "$job" --steps 30
cp "$checkout/examples/rules.yaml" .

# expect WHAT GOT WANTED
expect() {
  [[ $2 == "$3" ]] || { echo "FAIL $1: got '$2', wanted '$3'" >&2 && exit 1; }
  echo "ok   $1"
}

# eventually COMMAND...
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || { "$@" || echo "FAIL never held: $*" >&2 && exit 1; }
    sleep 0.1
  done
}

# Succeeds if COMMAND... prints a line that matches PATTERN.
prints() { [[ $("${@:2}") =~ $1 ]]; }

use_build() { PATH=$checkout/build/bin:$checkout/deploy:$PATH; }

# Starts the user's default daemon on the job.
# shellcheck disable=SC2120 # Further flags are optional.
start_daemon() {
  tracectld --watch "$job" --rules "$scratch/rules.yaml" "$@" 2>daemon.log &
  eventually tracectl wait
}

# Prints the first block of shell code below HEADING in the deployment guide.
recipe() {
  awk -v heading="$1" '/^#+ / && !inside { below = substr($0, index($0, " ") + 1) == heading }
    inside && /^```/ { exit } inside { print } below && /^```sh/ { inside = 1 }' \
    "$checkout/docs/deployment.md"
}

# The main job, by whichever programs are on the PATH.
expect_working_programs() {
  expect "steps in the files" "$(tracectl query "$job" --rules rules.yaml --name step --count)" 120
  tracectl view "$job" --rules rules.yaml --screenshot shot.png
  expect "a screenshot" "$(head -c 4 shot.png | tail -c 3)" PNG
}
