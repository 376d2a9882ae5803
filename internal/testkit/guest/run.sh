#!/bin/sh
# Runs a guest's script with its output on the second serial port, and powers off.
export PATH=/usr/local/bin:/usr/bin:/usr/sbin:/busybox HOME=/root CI=true
export BROOD_BINARY=/usr/local/bin/brood BROOD_SCENARIO=/usr/local/bin/scenario

port=/dev/ttyS1
[ ! -e /dev/ttyAMA1 ] || port=/dev/ttyAMA1 # arm64
exec </dev/null >$port 2>&1
sh /guest/script
printf '\nguest script status: %d\n' $?
busybox stty -F $port raw # returns when all output has left
busybox poweroff -f
