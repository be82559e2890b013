#!/bin/sh
# Makes a Debian package of what `make build` has built.
# Usage, from the top of the checkout: build.sh RELEASE_DIR FOLDER
# DEB_MAINTAINER is who answers for the package at your site.
set -eu

built=$1
folder=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/debian/iqr
umask 022

packaging/install-library.sh "$built" /usr "$root"
packaging/install-runtime.sh /usr "$root"
packaging/install-tools.sh "$built" /usr "$root"
strip --strip-unneeded "$root/usr/bin/iqr" "$root/usr/lib/libiqr.so.1"
chmod 644 "$root/usr/lib/libiqr.so.1"
gzip -9n "$root"/usr/share/man/man1/*
mv "$root/usr/share/doc/iqr/LICENSE" "$root/usr/share/doc/iqr/copyright"
# Debian's zsh looks elsewhere.
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
architecture=$(dpkg --print-architecture)
printf 'Source: iqr\n\nPackage: iqr\nArchitecture: any\n' >"$scratch/debian/control"
install -D -m 755 -t "$root/DEBIAN" packaging/debian/postinst packaging/debian/prerm packaging/debian/postrm
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
libraries=$(cd "$scratch" && dpkg-shlibdeps -O debian/iqr/usr/bin/iqr debian/iqr/usr/lib/libiqr.so.1)
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
cat >"$root/DEBIAN/control" <<CONTROL
Package: iqr
Version: $version
Architecture: $architecture
Maintainer: ${DEB_MAINTAINER:-The IQR project}
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${libraries#*=}, passwd
Recommends: gcc, gfortran, libc6-dev
Suggests: pkg-config
Section: misc
Priority: optional
Description: message queues for programs that leave OpenVMS
 Queues in shared memory, with a crash-safe journal and no daemon, for C and
 Fortran programs written against IQR, MAQ, MQD, MessageQ or IBM MQ. It has the
 library, the compiler drivers, the router and the operator's tools.
CONTROL
mkdir -p "$folder"
dpkg-deb --root-owner-group -Zgzip --build "$root" "$folder/iqr_${version}_$architecture.deb"
