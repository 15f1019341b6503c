# shellcheck shell=bash
# `cmake --install` gives programs that need no checkout, and units that systemd accepts.
source tests/deploy/common.sh

mount -t tmpfs tmpfs /usr/local
cmake --install "$checkout/build" --prefix /usr/local >/dev/null
mount -t tmpfs tmpfs "$checkout"
PATH=/usr/local/bin:/usr/bin:/bin
expect_working_programs

units=/usr/local/lib/systemd
expect "the system unit" "$(systemd-analyze verify --man=no $units/system/tracectld.service 2>&1)" ""
expect "the user unit" \
  "$(XDG_RUNTIME_DIR=/run systemd-analyze --user verify --man=no $units/user/tracectld.service 2>&1)" ""
systemd-analyze security --offline=true --threshold=25 $units/system/tracectld.service | tail -1

# The unit's filter must allow each system call that the daemon makes.
calls_in() {
  local name
  for name in $(systemd-analyze syscall-filter "$1" | awk 'NR > 1 && NF == 1'); do
    if [[ $name == @* ]]; then calls_in "$name"; else echo "$name"; fi
  done | sort -u
}
strace -f -qq -o calls tracectld --watch "$job" --rules rules.yaml --metrics 9437 \
  --socket-group root --allowed-roots "$scratch" 2>daemon.log &
eventually tracectl wait
tracectl stragglers >/dev/null
tracectl export --output out.json
curl -fs localhost:9437/metrics >/dev/null
kill "$(awk 'NR == 1 { print $1 }' calls)"
wait
allowed=$(comm -23 <(calls_in @system-service) <(calls_in @privileged) && calls_in @chown)
expect "system calls outside the filter" \
  "$(sed -nE 's/^[0-9]+ +([a-z0-9_]+)\(.*/\1/p' calls | sort -u | comm -23 - <(sort -u <<<"$allowed"))" ""
