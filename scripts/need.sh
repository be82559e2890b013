#!/usr/bin/env bash
# Usage: need.sh PROGRAM_OR_HEADER...
# Installs those that are missing, with apt or dnf, or rustup for Rust's own.
set -euo pipefail

unpacked=$(cd "$(dirname "$0")/.." && pwd)/target/tools
missing=()
for program; do
    case $program in
    clippy) cargo clippy --version &>/dev/null || rustup component add clippy ;;
    rustfmt) cargo fmt --version &>/dev/null || rustup component add rustfmt ;;
    Python.h) python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' &>/dev/null || missing+=(Python.h) ;;
    *.h | *.hpp) "${CC:-cc}" -E -include "$program" -x c /dev/null &>/dev/null || missing+=("$program") ;;
    nats-server | promtool) PATH=$PATH:$unpacked command -v "$program" >/dev/null || missing+=("$program") ;;
    *) command -v "$program" >/dev/null || missing+=("$program") ;;
    esac
done
((${#missing[@]})) || exit 0

give_up() {
    echo "Cannot install ${missing[*]}: $1. Install them yourself and try again." >&2
    exit 1
}

if command -v apt-get >/dev/null; then
    manager=apt
elif command -v dnf >/dev/null; then
    manager=dnf
else
    give_up "this system has neither apt nor dnf"
fi

as_root=()
if (($(id -u) != 0)); then
    command -v sudo >/dev/null || give_up "you are not root and there is no sudo"
    as_root=(sudo)
fi

packages=()
for program in "${missing[@]}"; do
    case $manager:$program in
    apt:aarch64-linux-gnu-gcc) packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross) ;;
    dnf:aarch64-linux-gnu-gcc) packages+=(gcc-aarch64-linux-gnu) ;;
    apt:boost/*) packages+=(libboost-dev) ;;
    dnf:boost/*) packages+=(boost-devel) ;;
    apt:hiredis/*) packages+=(libhiredis-dev) ;;
    dnf:hiredis/*) packages+=(hiredis-devel) ;;
    apt:sqlite3.h) packages+=(libsqlite3-dev) ;;
    dnf:sqlite3.h) packages+=(sqlite-devel) ;;
    apt:zmq.h) packages+=(libzmq3-dev) ;;
    dnf:zmq.h) packages+=(zeromq-devel) ;;
    dnf:redis-server) packages+=(redis) ;;
    apt:chromedriver) packages+=(chromium-driver) ;;
    *:dpkg-shlibdeps) packages+=(dpkg-dev) ;;
    apt:nats/*) packages+=(libnats-dev) ;;
    dnf:nats/*) packages+=(cnats-devel) ;;
    apt:nats-server | apt:promtool) ;;
    dnf:promtool) packages+=(golang-github-prometheus) ;;
    *:systemd-analyze) packages+=(systemd) ;;
    apt:ip) packages+=(iproute2) ;;
    dnf:ip) packages+=(iproute) ;;
    apt:Python.h) packages+=(python3-dev) ;;
    dnf:Python.h) packages+=(python3-devel) ;;
    *:pip3) packages+=(python3-pip) ;;
    dnf:gfortran) packages+=(gcc-gfortran) ;;
    dnf:g++) packages+=(gcc-c++) ;;
    dnf:pkg-config) packages+=(pkgconf-pkg-config) ;;
    dnf:shellcheck) packages+=(ShellCheck) ;;
    *) packages+=("$program") ;;
    esac
done

# Installing a server's package would start the server. Older Debians have promtool only in such a one.
unpack() (
    mkdir -p "$unpacked" && cd "$unpacked" || exit
    package=$1
    [[ $1 != promtool ]] || apt-get install --simulate promtool &>/dev/null || package=prometheus
    apt-get download -qq "$package" 2>/dev/null &&
        dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x --strip-components=3 --wildcards "./usr/*bin/$1" &&
        rm "$package"_*.deb
)

# Targets that run side by side take turns at the package manager.
mkdir -p "$unpacked"
exec 9>"$unpacked/.lock"
flock 9
echo "Installing ${missing[*]} with $manager"
if [[ $manager == apt ]]; then
    # One unreachable source fails the update, though the others may have what we need.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${packages[@]}" || give_up "apt failed"
    for program in nats-server promtool; do
        [[ " ${missing[*]} " != *" $program "* ]] || unpack "$program" || give_up "apt failed"
    done
else
    "${as_root[@]}" dnf install -q -y "${packages[@]}" ||
        give_up "dnf failed (on Red Hat systems, ShellCheck, hiredis and ZeroMQ are in EPEL)"
fi
