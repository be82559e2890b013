#!/bin/bash
# Usage, as root in a mount and a network namespace of its own: package.sh DEB
# Installs the package on a throw-away layer over the system, uses it and its services, and purges it.
set -euo pipefail

mkdir layers
mount -t tmpfs none layers
for folder in usr etc var; do
    mkdir layers/$folder layers/$folder.work
    mount -t overlay none -o "lowerdir=/$folder,upperdir=layers/$folder,workdir=layers/$folder.work" /$folder
done
# So that the machine's own systemd hears nothing of this, and its own IQR is out of sight.
mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
mount -t tmpfs none /usr/local
rm -rf /var/lib/iqr /etc/iqr /etc/default/iqr
ip link set lo up
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

dpkg --install "$1" >/dev/null
./use.sh

# Runs a unit's command as its user and with its variables.
start() {
    local unit=/usr/lib/systemd/system/$1.service
    systemd-analyze verify --man=no "${unit/@/@$2}" >&2
    setting() { sed -n "s/^$1=//p" "$unit" | sed "s/%i/$2/"; }
    setpriv --reuid "$(setting User "$2")" --regid iqr --init-groups env -i \
        sh -c "export $(setting Environment "$2"); . /etc/default/iqr; exec $(setting ExecStart "$2")" >&2 &
}

unset IQR_REGION_DIR
export IQR_QQQQ=/var/lib/iqr IQRHUB=SHARED
iqr create --group iqr
iqr add coils --journaled
printf '[GLOBAL]\nHub=SHARED\nListen=127.0.0.1\n[INCOMING]\nQueueName=COILS\n' >/etc/iqr/mill.ini
echo 'IQR_WEB_OPTIONS="--router mill --interval 50ms"' >/etc/default/iqr
echo 'CMLQUEUED_OPTIONS="--host 127.0.0.1"' >>/etc/default/iqr
trap 'jobs -p | xargs -r kill' EXIT
start iqr-router@ mill
start iqr-web ''
until qit /id=coils /node=127.0.0.1 "through the router"; do sleep 0.05; done
metrics() (exec 3<>/dev/tcp/127.0.0.1/9393 && printf 'GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n' >&3 && cat <&3)
until metrics | grep '^iqr_route_received_total.* 1$' >/dev/null; do sleep 0.05; done
until metrics | grep '^iqr_queue_messages{.* 1$'; do sleep 0.05; done
printf '[GLOBAL]\nHub=SHARED\nServers=127.0.0.1\n[OUTGOING]\nQueueName=COILS\n' >/etc/iqr/nats.ini
start iqr-bridge@ nats
# This namespace has no server.
until grep -q 'out:COILS *down' <(iqr bridge /etc/iqr/nats.ini --status 2>&1); do sleep 0.05; done
iqr create CMLQUEUE --group iqr
start cmlqueued ''
until iqr recio 'enqueue(people, host=127.0.0.1)' Ada; do sleep 0.05; done
test "$(iqr receive people --hub CMLQUEUE)" = Ada
kill $! && wait $!
iqr destroy CMLQUEUE --yes >&2

dpkg --purge iqr >/dev/null
test ! -e /usr/bin/iqr && test ! -e /usr/include/iqr && ls /var/lib/iqr
