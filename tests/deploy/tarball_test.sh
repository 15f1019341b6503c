# shellcheck shell=bash
# The tarball runs, as nobody, in a root file system that holds only a static BusyBox.
source tests/deploy/common.sh

mkdir -p root/{bin,dev,proc,"my apps",var/tmp}
chmod 1777 root/var/tmp
cp /bin/busybox root/bin/
chroot root /bin/busybox --install -s /bin
mount --rbind /dev root/dev
mount -t proc proc root/proc
tar -C "root/my apps" -xf "$checkout"/build/packages/tracectl-*.tar.gz
ln -sf "/my apps/$(ls "root/my apps")"/bin/tracectl{,d} root/bin/
cp -r "$job" rules.yaml root/

inside() { chroot --userspec=65534:65534 root /bin/env PATH=/bin "$@"; }
expect "steps in the files" "$(inside tracectl query gpt --rules rules.yaml --name step --count)" 120

inside tracectld --watch gpt --rules rules.yaml 2>daemon.log &
eventually inside tracectl wait
expect "steps in the daemon" "$(inside tracectl query --name step --count)" 120
expect "processes named tracectld" "$(cat /proc/[0-9]*/comm | grep -cx tracectld)" 1
inside tracectl view --screenshot /var/tmp/shot.png
expect "a screenshot" "$(head -c 4 root/var/tmp/shot.png | tail -c 3)" PNG
inside tracectl view --web >address 2>/dev/null &
eventually grep -q token address
expect "the page for a browser" "$(curl -s "$(cat address)" | grep -c '<canvas')" 1
