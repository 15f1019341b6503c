# shellcheck shell=bash
# Installs, upgrades and purges the Debian packages, on overlays that hide it from the machine.
source tests/deploy/common.sh

cp "$checkout"/build/packages/*.deb .
grant_access=$(recipe "Letting the service read logs")
for directory in /etc /usr /var/lib /var/cache /var/log; do
  mkdir -p "overlay$directory"/{upper,work}
  mount -t overlay overlay "$directory" \
    -o "lowerdir=$directory,upperdir=overlay$directory/upper,workdir=overlay$directory/work"
done
mount -t tmpfs tmpfs "$checkout"
PATH=/usr/sbin:/usr/bin

expect "graphics among the daemon's dependencies" \
  "$(dpkg-deb --field tracectl_*.deb Depends | grep -ciE 'sdl|x11|font|freetype')" 0
dpkg --install --path-include='/usr/share/*' ./*.deb >/dev/null
expect_working_programs
expect "the unit" "$(systemctl is-enabled tracectld)" enabled
expect "the user unit" "$(systemctl --global is-enabled tracectld)" disabled
expect "a command's manual page" "$(zgrep -c 'min\\-dur' /usr/share/man/man1/tracectl-query.1.gz)" 2

# As the unit starts it.
start_service() {
  install -d -o tracectl -g tracectl /run/tracectl
  install -d -o tracectl -g tracectl -m 700 /var/lib/tracectl
  setpriv --reuid tracectl --regid tracectl --init-groups --no-new-privs \
    tracectld --config /etc/tracectl/tracectld.yaml 2>>daemon.log &
  eventually tracectl wait
}
steps() { tracectl query --name step --count; }

# A user's private logs become readable, both old and new.
mkdir -p shared/jobs
mv "$job" shared/jobs/
chmod -R go-rwx shared
printf 'watch: [%s]\nrules: %s\n' "$scratch/shared/jobs/*" "$scratch/rules.yaml" >>/etc/tracectl/tracectld.yaml
start_service
expect "steps before access is granted" "$(steps)" 0
bash -ec "${grant_access//\/shared/$scratch/shared}"
(umask 077 && cat shared/jobs/gpt/rank0.log >shared/jobs/gpt/rank4.log)
eventually prints '^150$' steps
expect "a stranger's query" \
  "$(setpriv --reuid nobody --regid nogroup --clear-groups tracectl runs 2>&1 | cut -d/ -f1)" \
  "error: you may not use the daemon at "

kill %% && wait
rm -r shared
dpkg-deb --raw-extract tracectl_*.deb newer
sed -i 's/^Version: .*/&.1/' newer/DEBIAN/control
dpkg-deb -Znone --build newer newer.deb >/dev/null
dpkg --purge tracectl-gui >/dev/null
dpkg --install newer.deb >/dev/null
start_service
expect "the config after an upgrade" "$(grep -c '^watch:' /etc/tracectl/tracectld.yaml)" 1
expect "steps after an upgrade" "$(steps)" 150

kill %% && wait
dpkg --purge tracectl >/dev/null
expect "what a purge leaves" "$(find /etc /var/lib -maxdepth 1 -name tracectl)" ""
