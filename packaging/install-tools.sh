#!/bin/sh
# Installs the iqr program with its links and manual, the services and the alert rules.
# Usage, from the top of the checkout: install-tools.sh RELEASE_DIR PREFIX [DESTDIR]
set -eu

built=$1
prefix=$2
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
root=${3:-}$prefix
umask 022

install -D -m 755 "$built/iqr" "$root/bin/iqr"
"$built/iqr" setup "$root"
install -D -m 644 -t "$root/share/iqr" client/iqr_remote.c packaging/prometheus/alerts.yml
install -D -m 644 -t "$root/share/doc/iqr" docs/* LICENSE

install -D -m 644 packaging/systemd/sysusers.conf "$root/lib/sysusers.d/iqr.conf"
install -D -m 644 packaging/systemd/tmpfiles.conf "$root/lib/tmpfiles.d/iqr.conf"
install -d "$root/lib/systemd/system"
# Escaped first for systemd, then for sed.
quoted=$(printf %s "${prefix%/}" | sed 's/[\\"]/\\&/g; s/%/%%/g' | sed 's/[\\&|]/\\&/g')
for unit in packaging/systemd/*.service; do
    sed "s|@PREFIX@|$quoted|" "$unit" >"$root/lib/systemd/system/$(basename "$unit")"
done
