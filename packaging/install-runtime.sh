#!/bin/sh
# Installs what the drivers add to a program: libiqrvms.a and the headers of VAX C.
# Usage, from the top of the checkout: install-runtime.sh PREFIX [DESTDIR]
set -eu

prefix=$1
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
root=${2:-}$prefix
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
umask 022

# Not $CC or $FC, which may well be the drivers.
for source in compat/runtime/*.c; do
    "${IQR_CC:-cc}" -O2 -fPIC -Wall -Wextra -Werror -Iinclude -c "$source" \
        -o "$scratch/$(basename "$source").o"
done
ar rcsD "$scratch/libiqrvms.a" "$scratch"/*.o
install -D -m 644 "$scratch/libiqrvms.a" "$root/lib/libiqrvms.a"

find include/vaxc -name '*.h' | while read -r header; do
    install -D -m 644 "$header" "$root/include/iqr/${header#include/}"
done
