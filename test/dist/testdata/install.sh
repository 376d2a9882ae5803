#!/bin/sh
# Usage: unshare --mount --pid --fork --mount-proc install.sh PACKAGE
#
# Installs the package into overlays that end with the namespace, runs a job
# that leaves report.json in the current directory, and removes the package.
set -eux
[ $$ = 1 ] # never outside the namespace
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

mkdir layers
mount -t tmpfs none layers
for dir in usr etc var; do
	mkdir "layers/$dir" "layers/$dir.work"
	mount -t overlay none -o "lowerdir=/$dir,upperdir=$PWD/layers/$dir,workdir=$PWD/layers/$dir.work" "/$dir"
done
# dpkg's scripts must not find the machine's systemd.
mount -t tmpfs none /run
# Container images tell dpkg to leave out manuals.
rm -f /etc/dpkg/dpkg.cfg.d/*

dpkg --no-triggers --install "$1"
[ -z "$(dpkg --verify brood)" ]
brood run --json report.json -- sh -c 'brood mark installed; /bin/true; :'

zgrep -q 'max.*memory' /usr/share/man/man1/brood-run.1.gz
bash -c '. /usr/share/bash-completion/completions/brood && complete -p brood'
[ -s /usr/share/zsh/vendor-completions/_brood ]
[ -s /usr/share/fish/vendor_completions.d/brood.fish ]

# The unit finds its program, and is left for the administrator to enable.
systemd-analyze verify --man=no /usr/lib/systemd/system/brood.service
[ "$(systemctl is-enabled brood.service)" = disabled ]

systemctl enable brood.service
dpkg --no-triggers --remove brood
[ ! -e /usr/bin/brood ]
[ -z "$(find /etc/systemd -name brood.service)" ]
