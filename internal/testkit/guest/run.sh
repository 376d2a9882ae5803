#!/bin/sh
# Runs a guest's script with its output on the second serial port, and powers off.
export PATH=/usr/local/bin:/usr/bin:/usr/sbin:/busybox HOME=/root CI=true
export BROOD_BINARY=/usr/local/bin/brood BROOD_SCENARIO=/usr/local/bin/scenario

exec </dev/null >/dev/ttyS1 2>&1
sh /guest/script
printf '\nguest script status: %d\n' $?
busybox stty -F /dev/ttyS1 raw # returns when all output has left
busybox poweroff -f
