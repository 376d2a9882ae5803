#!/bin/sh
# Functions for scripts that take packages from another suite of Debian. They use
# the machine's own mirror with package lists of their own, so nothing is
# installed and apt's sources stay as they are. The caller defines `fail REASON`.

# Usage: open_suite SUITE [ARCHITECTURE]
#
# Moves to a new directory, which is removed at exit, and points apt at the suite.
# Packages that apt would install are downloaded to ./archives.
open_suite() {
	command -v apt-get >/dev/null || fail "there is no apt-get"
	# Without release information this also works before the first `apt-get update`.
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' 'Component: main' | head -n 1)
	[ -n "$mirror" ] || fail "apt has no source for bookworm"

	architecture=${2:-amd64}
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work" || exit
	mkdir -p lists/partial archives/partial
	echo "deb [arch=$architecture target=Packages signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >sources.list
	# The machine's hooks are cleared because they would refresh or empty its own caches.
	cat >apt.conf <<CONF
#clear APT::Update;
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
Dir::Cache "$work";
Dir::Etc::SourceList "$work/sources.list";
Dir::Etc::SourceParts "-";
Dir::State::Lists "$work/lists";
Dir::State::Status "/dev/null";
CONF
	apt-get -c apt.conf -qq --error-on=any update ||
		fail "could not get or verify the package list of $1; is debian-archive-keyring up to date?"
}

# Usage: download_kernel SERIES FLAVOUR
#
# Downloads the newest kernel of a series, such as 6.12, and a flavour, such as cloud-amd64, as ./kernel.deb.
download_kernel() {
	# The image is in linux-binary-VERSION where that exists, and else in linux-image-VERSION.
	for kind in binary image; do
		package=$(apt-cache -c apt.conf pkgnames "linux-$kind-$1." | grep -e "-$2\$" | sort -V | tail -n 1)
		[ -z "$package" ] || break
	done
	[ -n "$package" ] || fail "the suite has no $2 kernel of the series $1"
	apt-get -c apt.conf -qq download "$package" || fail "could not download $package"
	mv "$package"_*.deb kernel.deb
}
