#!/usr/bin/env bash
#SBATCH --job-name=train
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive

# Runs a training command with a tracectld beside it on each node. It needs no root: only tracectld
# and tracectl-certs on the PATH, and a home directory that the nodes share.
#
#   sbatch train.sbatch torchrun ... train.py
#
# While the job runs, from a login node:
#
#   export TRACECTL_CONFIG=~/.config/tracectl/certs/users/$USER/client.yaml
#   tracectl --job JOB_ID stragglers
#
# --exclusive keeps another job's daemon from holding the port, and answering in this one's place.
set -euo pipefail

# Each node's output goes here. Have the profiler write here too. It may be on the nodes' own disks.
export RUN_DIR=${RUN_DIR:-$PWD/runs/$SLURM_JOB_ID}
export CERTS=$HOME/.config/tracectl/certs

mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
tracectl-certs "$CERTS" "${nodes[@]}" --user "$USER"

on_each_node() {
  local tls=$CERTS/hosts/$SLURMD_NODENAME state status=0
  mkdir -p "$RUN_DIR"
  state=$(mktemp -d /var/tmp/tracectl-job-XXXXXX)
  # If the daemon cannot start, for example because its port is taken, training goes on without it.
  nice tracectld --watch "$RUN_DIR" --state-dir "$state" --threads 2 --host "$SLURMD_NODENAME" \
    --listen 0.0.0.0:7437 --tls-cert "$tls/cert.pem" --tls-key "$tls/key.pem" --tls-ca "$tls/ca.pem" &
  # shellcheck disable=SC2064 # The locals are gone by the time it runs.
  trap "kill $! 2>/dev/null; wait; rm -rf '$state'" EXIT
  "$@" &>"$RUN_DIR/$SLURMD_NODENAME.log" || status=$?
  return "$status"
}
export -f on_each_node

srun --kill-on-bad-exit bash -c 'on_each_node "$@"' on_each_node "$@"
