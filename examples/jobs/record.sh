#!/usr/bin/env bash
# Records the jobs that docs/guide.md reads: train.py with one fault each, and a trace of it.
#
# usage: record.sh [died|hung|slow|leaking|traced|simulated]...    (default: all)
#
# It needs tracectl and a python3 with PyTorch on the PATH. The jobs run in namespaces of their own,
# as the host node1 and below /srv, so that the recordings say nothing of your machine.
set -euo pipefail
here=$(dirname "$(realpath "$0")")

if [[ ${1:-} == -* ]]; then
  sed -n '2,/^set/s/^# \?//p' "$0"
  [[ $1 == --help || $1 == -h ]] && exit 0
  exit 2
fi
if [[ -z ${RECORDING:-} ]]; then
  RECORDING=1 exec unshare --map-root-user --mount --uts --net bash "$0" "$@"
fi

hostname node1
ip link set lo up
mount -t tmpfs none /srv
mkdir /srv/{job,python,tracectl}
mount --bind "$(python3 -c 'import sys; print(sys.prefix)')" /srv/python
mount --bind "$(dirname "$(realpath "$(command -v tracectl)")")/.." /srv/tracectl
printf '%s\n' {127.0.0.1,::1,::ffff:127.0.0.1}' localhost' '127.0.1.1 node1' >/srv/hosts
mount --bind /srv/hosts /etc/hosts
cd /srv/job
cp "$here"/{train,data}.py .
export PATH=/srv/python/bin:/srv/tracectl/bin:$PATH TZ=UTC OMP_NUM_THREADS=1 TMPDIR=/srv
export TRACECTL_SERVER=unix:/srv/no-daemon XDG_STATE_HOME=/srv/state
torchrun=(python3 -m torch.distributed.run --nproc-per-node 4 train.py shards)

# Shard N is for step N / 4 of rank N % 4.
make_shards() {
  rm -rf shards
  mkdir shards
  head -c 16384 /dev/urandom | bzip2 >small
  for shard in shards/shard-{00000..01203}.bz2; do ln -s ../small "$shard"; done
}

# start NAME FLAG... runs the job in the background, and records it in the directory NAME.
start() {
  tracectl run --dir "$1" -- "${torchrun[@]}" "${@:2}" &
}

until_step() {
  until grep -qs "step $1 " "$2"/output-*.log; do
    kill -0 $!
    sleep 0.2
  done
}

# Copies the directory NAME as it is while the job still runs, and then ends the job.
keep() {
  rm -rf "${here:?}/$1"
  mkdir "$here/$1"
  cp -r "$1"/* "$here/$1"
  kill $!
  wait $! || true
}

died() {
  rm shards/shard-00169.bz2
  head -c 1000 small >shards/shard-00169.bz2
  "${torchrun[@]}" &>"$here/died.log" || true
}

hung() {
  rm shards/shard-00170.bz2
  mkfifo shards/shard-00170.bz2
  start hung
  exec 3>shards/shard-00170.bz2  # Lets the rank open the file, and never gives it a byte.
  sleep 25
  keep hung
  exec 3>&-
}

slow() {
  head -c 1500000 /dev/urandom | bzip2 >large
  for shard in shards/shard-{00403..01203..4}.bz2; do ln -sf ../large "$shard"; done
  start slow
  until_step 160 slow
  tracectl profile slow --steps 3
  keep slow
}

leaking() {
  start leaking --leaking-rank 1
  until_step 280 leaking
  keep leaking
}

traced() {
  python3 -m torch.distributed.run train.py shards --steps 6 --leaking-rank 0 \
    --trace trace.json
  gzip -9n <trace.json >"$here/trace.json.gz"
}

# The only job with GPUs, which are made up.
simulated() {
  python3 "$here/../simulated_job.py" simulated --steps 30
  mkdir -p "$here/simulated"
  cp simulated/*.json.gz "$here/simulated"
}

(($#)) || set -- died hung slow leaking traced simulated
for job in "$@"; do
  make_shards
  "$job"
done
