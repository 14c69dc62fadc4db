#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Finishes a disk on which every package is unpacked, and known to dpkg as such.
set -eu

export PATH=/usr/sbin:/usr/bin LC_ALL=C
export DEBIAN_FRONTEND=noninteractive DEBCONF_NONINTERACTIVE_SEEN=true
info=/var/lib/dpkg/info

# dpkg would have run these as it unpacked.
preinst() {
	package=$(basename "$1" .preinst)
	echo "Preparing $package ..."
	DPKG_MAINTSCRIPT_NAME=preinst DPKG_MAINTSCRIPT_PACKAGE=${package%:*} \
		DPKG_MAINTSCRIPT_ARCH=$arch DPKG_MAINTSCRIPT_PACKAGE_REFCOUNT=1 \
		DPKG_ADMINDIR=/var/lib/dpkg DPKG_ROOT='' "$1" install
}

cd /
arch=$(dpkg --print-architecture)
# No daemon may start, now or in a case.
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
echo labctl >/etc/hostname
printf '127.0.0.1 localhost labctl\n::1 localhost\n' >/etc/hosts
ln -s ../proc/self/mounts /etc/mtab

# The scripts of all other packages take users and awk for granted.
preinst $info/base-passwd.preinst
dpkg --force-unsafe-io --force-depends --configure base-passwd mawk base-files
for script in "$info"/*.preinst; do
	[ "$script" = $info/base-passwd.preinst ] || preinst "$script"
done
dpkg --force-unsafe-io --configure --pending

# Leaves the journal empty, so that no trial begins by replaying it.
/lab/busybox/mount -o remount,ro /
