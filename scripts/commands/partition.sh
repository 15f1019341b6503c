#!/usr/bin/env bash
# Cuts a real network between daemons, in network namespaces, and checks the answers. Needs root.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
  source scripts/packages.sh
  install_missing iproute2 nftables openssl
  ./dev build tracectld tracectl
  # The namespaces below then live inside this one, and end with it.
  exec unshare --net --mount --pid --fork --kill-child bash "$0" --inside
fi

PATH=$PWD/build/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mount -t tmpfs tmpfs /run
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=node \
  -addext subjectAltName=IP:192.0.2.1,IP:192.0.2.2 -keyout key -out cert 2>/dev/null
tls=(--tls-cert cert --tls-key key --tls-ca cert)

ip link add switch type bridge
ip address add 192.0.2.254/24 dev switch
ip link set switch up
log_step() {
  echo " [$(date '+%F %T.%6N')] iteration $2/ 9 | elapsed time per iteration (ms): 1.0 |" \
    >>"node$1/job/rank$1.log"
}
for node in 1 2; do
  ip netns add "node$node"
  ip link add "port$node" type veth peer name eth0 netns "node$node"
  ip link set "port$node" master switch up
  ip -n "node$node" address add "192.0.2.$node/24" dev eth0
  ip -n "node$node" link set eth0 up
  mkdir -p "node$node/job"
  log_step "$node" 1
  ip netns exec "node$node" tracectld --state-dir "state$node" --watch "node$node/job" \
    --listen "192.0.2.$node" "${tls[@]}" 2>/dev/null &
done
tracectld --state-dir login --peers '192.0.2.[1-2]' "${tls[@]}" 2>/dev/null &
ask=(tracectl --server "unix:$work/login/tracectld.sock")

# expect WHAT COMMAND...: fails unless COMMAND comes to succeed.
expect() {
  local began=$SECONDS
  until "${@:2}"; do
    ((SECONDS - began < 30)) || { echo "FAILED: $1" && cat errors follower.errors && exit 1; }
    sleep 0.1
  done
  echo "ok after $((SECONDS - began)) s: $1"
}
counts() { [[ $("${ask[@]}" query --name step --count 2>errors; echo "exit $?") == "$1"$'\n'"exit $2" ]]; }
followed() { [[ $(wc -l <follower) == "$1" ]]; }

touch follower follower.errors
expect "both nodes answer" counts 2 0
"${ask[@]}" query --name step --follow --format jsonl >follower 2>follower.errors &
expect "a follower has both steps" followed 2

ip netns exec node2 nft 'add table inet cut; add chain inet cut in { type filter hook input priority 0; policy drop; }; add chain inet cut out { type filter hook output priority 0; policy drop; }'
log_step 1 2
log_step 2 2
expect "with node 2 cut off, the rest is answered, with exit code 3" counts 2 3
expect "the answer names node 2" grep -q 192.0.2.2 errors
expect "the follower goes on" followed 3
expect "the follower names node 2" grep -q 192.0.2.2 follower.errors

ip netns exec node2 nft delete table inet cut
expect "node 2 rejoins" counts 4 0
expect "the follower gets what it missed" followed 4
expect "and nothing twice" test "$(sort -u follower | wc -l)" == 4
