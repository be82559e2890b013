#!/bin/sh
# Installs the libraries, the headers and the Fortran files.
# Usage, from the top of the checkout: install-library.sh RELEASE_DIR PREFIX [DESTDIR]
set -eu

built=$1
prefix=$2
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
lib=${3:-}$prefix/lib
include=${3:-}$prefix/include/iqr
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
umask 022

# One object whose only global symbols are the calls. They are weak, so that a program may
# define one of those names itself.
install_archive() {
    nm --dynamic --defined-only --format=just-symbols "$built/libiqr.so" >"$scratch/calls"
    sed 's/^/--undefined=/' "$scratch/calls" >"$scratch/roots"
    ld --relocatable --gc-sections --force-group-allocation "@$scratch/roots" \
        -o "$scratch/iqr.o" "$built/libiqr.a"
    objcopy --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd \
        --keep-global-symbols="$scratch/calls" "$scratch/iqr.o"
    objcopy --weaken-symbols="$scratch/calls" "$scratch/iqr.o"
    ar rcsD "$scratch/libiqr.a" "$scratch/iqr.o"
    install -m 644 "$scratch/libiqr.a" "$lib"
}

# An INCLUDE line names a file, so each VMS spelling is a link, in both cases.
link_include() {
    ln -sf "$1" "$include/$2"
    ln -sf "$1" "$include/$(printf %s "$2" | tr '[:upper:]' '[:lower:]')"
}

upper() {
    printf %s "$1" | tr '[:lower:]' '[:upper:]'
}

install_vms_names() {
    for module in iqr iqrdef quedef hbkdef hdrdef hmbdef mqddef; do
        link_include "$module.inc" "IQR\$LIB:HUB_FOR($(upper "$module"))"
        [ -e "include/$module.h" ] || ln -sf iqrdef.h "$include/$module.h"
    done
    for module in maq mqd quedef hdrdef qexdef; do
        link_include "$module.inc" "QUEUE.TLB($(upper "$module"))"
    done
    for module in dscdef efndef jpidef libdef libdtdef libwaitdef lnmdef psldef rmsdef ssdef strdef stsdef syssrvnam; do
        link_include "$module.inc" "(\$$(upper "$module"))"
    done
    for module in lib\$routines str\$routines; do
        link_include "$module.inc" "($(upper "$module"))"
    done
    for name in hub iqrss patch_maq iqr_patch_mqd dmq dmqcl mqm mqm_r mqic mqic_r; do
        ln -sf libiqr.so.1 "$lib/lib$name.so"
        ln -sf libiqr.a "$lib/lib$name.a"
    done
}

# What MQ_FILE_PATH and makefiles expect of IBM's /opt/mqm.
install_mq_tree() {
    install -d "$lib/mqm/inc" "$lib/mqm/lib64"
    for header in include/cmq*.h; do
        ln -sf "../../../include/iqr/${header#include/}" "$lib/mqm/inc"
    done
    for name in libmqm.so libmqm_r.so libmqic.so libmqic_r.so libiqr.so.1; do
        ln -sf ../../libiqr.so.1 "$lib/mqm/lib64/$name"
    done
}

install -d "$lib/pkgconfig" "$include"
install -m 755 "$built/libiqr.so" "$lib/libiqr.so.1"
ln -sf libiqr.so.1 "$lib/libiqr.so"
install_archive
install -m 644 include/*.* "$include"
install_vms_names
install_mq_tree

# A module file suits one compiler only, so its source is installed too.
if command -v gfortran >/dev/null; then
    gfortran -fsyntax-only -J "$include" include/iqr.f90
fi

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
{
    printf 'prefix=%s\n' "$prefix" | sed 's/ /\\ /g'
    sed "s/@VERSION@/$version/" packaging/iqr.pc.in
} >"$lib/pkgconfig/iqr.pc"
install -D -m 644 -t "$lib/cmake/iqr" packaging/cmake/iqr-config.cmake
sed "s/@VERSION@/$version/" packaging/cmake/iqr-config-version.cmake.in >"$lib/cmake/iqr/iqr-config-version.cmake"

# Programs that plain compilers link find it through the loader's cache.
case ${3:+staged}${prefix%/} in
/usr | /usr/local) PATH=$PATH:/sbin ldconfig || echo "Run ldconfig as root." >&2 ;;
esac
