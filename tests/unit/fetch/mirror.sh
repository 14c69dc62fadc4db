# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Makes a signed Debian archive in www/, and in host/ the apt set-up of a host that trusts it.

sign() {
	gpg --homedir "$PWD/keys" --batch --quiet "$@"
}

# host URI: a host whose sources name the archive, and somebody else's before it.
host() {
	mkdir -p host/apt.conf.d host/trusted.gpg.d host/lists/partial
	mkdir -m 700 keys
	sign --passphrase '' --quick-generate-key archive@example.org ed25519 sign
	sign --export > host/trusted.gpg.d/archive.gpg
	for setting in Etc State Cache; do
		echo "Dir::$setting \"$PWD/host\";"
	done > host/main.conf
	echo "APT::Update::Post-Invoke { \"touch $PWD/hooked\"; };" > host/apt.conf.d/hook
	printf 'deb %s/%s main\n' "$1" 'other bookworm' "$1" 'debian bookworm' \
		"$1" 'debian-security bookworm-security' > host/sources.list
}

archive_of() {
	case $1 in
	*-security) echo www/debian-security ;;
	*) echo www/debian ;;
	esac
}

# package SUITE NAME VERSION [DEPENDS]: packs the folder new/, with a file that holds the version.
package() {
	mkdir -p new/DEBIAN new/usr/share "$(archive_of "$1")/pool/$1"
	chmod 755 new/DEBIAN
	echo "$3" > "new/usr/share/$2"
	printf '%s\n' "Package: $2" "Version: $3" "Architecture: arm64" ${4:+"Depends: $4"} \
		"Maintainer: <test@example.org>" "Description: test" > new/DEBIAN/control
	dpkg-deb -Zgzip --build new "$(archive_of "$1")/pool/$1" > /dev/null
	rm -r new
}

checksum() {
	sha256sum "$1" | cut -c-64
}

publish() {
	for suite in bookworm bookworm-updates bookworm-security; do
		top=$(archive_of $suite)
		index=$top/dists/$suite/main/binary-arm64/Packages
		mkdir -p "${index%/*}"
		for deb in "$top/pool/$suite"/*.deb; do
			[ -e "$deb" ] || continue
			dpkg-deb --field "$deb"
			printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "${deb#"$top"/}" \
				"$(wc -c < "$deb")" "$(checksum "$deb")"
		done > "$index"
		printf '%s\n' "Origin: Debian" "Codename: $suite" "Date: $(date -Ru)" \
			"Architectures: arm64" "Components: main" "SHA256:" \
			" $(checksum "$index") $(wc -c < "$index") main/binary-arm64/Packages" |
			sign --clearsign > "$top/dists/$suite/InRelease"
	done
	gpgconf --homedir "$PWD/keys" --kill gpg-agent
}

# Makes every answer and index two days old.
age() {
	sed -i 's/"time": *[0-9]*/"time": 1/' the*/answers/*.json
	touch -d '2 days ago' the*/apt/*/updated
}
