# shellcheck shell=bash
# The sbatch example runs on a real Slurm of one node, and --job reaches its daemon.
source tests/deploy/common.sh
use_build

hostname localhost
mkdir -p /run/munge state spool
mungekey --create --keyfile munge.key
munged --force --key-file munge.key --log-file munge.log --seed-file munge.seed 2>/dev/null
export SLURM_CONF=$scratch/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
ProctrackType=proctrack/linuxproc
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=ALL Default=YES
END
# Slurm resolves no address on a machine that has only 127.0.0.1.
ip address add 192.0.2.1/32 dev lo
slurmctld -D &>slurmctld.log &
slurmd -D &>slurmd.log &
eventually prints idle sinfo --noheader

cat >train.sh <<'END'
for step in 1 2 3; do
  echo "[titan] $(date '+%F %T,%3N') - root - INFO - step:  $step  loss:  7.5  memory: 1.0GiB(1%)  tps: 9"
done
until [ -e stop ]; do sleep 0.1; done
END
id=$(sbatch --parsable --nodes 1 "$checkout/deploy/slurm/train.sbatch" sh train.sh)
export TRACECTL_CONFIG=$HOME/.config/tracectl/certs/users/$USER/client.yaml
losses() { tracectl --job "$id" query --name loss --count; }
eventually prints '^3$' losses
echo "ok   --job $id"

touch stop
eventually prints JobState=COMPLETED scontrol show job "$id"
expect "what the job leaves" "$(find /var/tmp -maxdepth 1 -name 'tracectl-job-*'; pgrep -x tracectld)" ""
