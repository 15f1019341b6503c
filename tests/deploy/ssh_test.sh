# shellcheck shell=bash
# The guide's SSH tunnel reaches a daemon, through a real sshd.
source tests/deploy/common.sh
use_build
start_daemon

ssh-keygen -q -t ed25519 -N '' -f key
mkdir /run/sshd
/usr/sbin/sshd -f /dev/null -h "$scratch/key" -o ListenAddress=127.0.0.1 -o StrictModes=no \
  -o AuthorizedKeysFile="$scratch/key.pub" -o PidFile=none -o UsePAM=yes
echo "127.0.0.1 $(cat key.pub)" >known_hosts
cat >ssh_config <<END
Host login
  HostName 127.0.0.1
  IdentityFile $scratch/key
  UserKnownHostsFile $scratch/known_hosts
END
ssh() { command ssh -F "$scratch/ssh_config" "$@"; }
export -f ssh
export scratch
eventually ssh login true

bash -ec "$(recipe "An SSH tunnel")" >runs
expect "runs through the tunnel" "$(awk 'NR > 1 { print $1 }' runs)" gpt
