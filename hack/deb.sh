#!/usr/bin/env bash
# Makes a Debian package in bin/ of what `make install` installs. Usage: hack/deb.sh VERSION
set -euo pipefail
umask 022

version=$1
architecture=$(dpkg --print-architecture)
package=$PWD/bin/muster_${version}_$architecture.deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/muster

make --no-print-directory -s install DESTDIR="$root" PREFIX=/usr
cd "$work"
strip "$root"/usr/bin/*
mv "$root/usr/share/doc/muster/LICENSE" "$root/usr/share/doc/muster/copyright"
size=$(du -sk --apparent-size "$root" | cut -f1)

# dpkg-shlibdeps works only in what looks like a source package.
touch debian/control
mkdir "$root/DEBIAN"
depends=$(dpkg-shlibdeps -O "$root"/usr/bin/*)
cat >"$root/DEBIAN/control" <<EOF
Package: muster
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The Muster maintainers}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $size
Depends: ${depends#shlibs:Depends=}
Section: admin
Priority: optional
Description: gang scheduler for Kubernetes
 Muster starts the pods of a job together or not at all, and divides a cluster
 among queues. Its manifests are in /usr/share/muster.
EOF
dpkg-deb --root-owner-group --build "$root" "$package"
