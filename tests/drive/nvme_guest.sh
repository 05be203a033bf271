#!/bin/sh
# The first process of scripts/test-nvme.sh's guest. It records what each command printed, for
# nvme_checks.py to judge.
set -eu

# It erases NVMe drives, so it must never run on a real machine.
[ $$ = 1 ] || { echo "This runs only inside scripts/test-nvme.sh's guest." >&2 && exit 2; }

record() {
  name=$1 status=0
  shift
  echo "$name"
  "$@" >"/results/$name.out" 2>"/results/$name.err" || status=$?
  echo "$status" >"/results/$name.status"
}

counters() {
  record "$1-smart" nvme smart-log /dev/nvme0n1 --output-format json
  record "$1-drive" deltaleaf-bench drive /dev/nvme0n1 --json
}

run() {
  name=$1
  shift
  record "$name" deltaleaf-bench run --json --size 8M --record-size 128 --memory 2M --threads 2 \
    --warmup none --ops 100k "$@"
}

export PATH=/bin
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
for module in /modules/*; do insmod "$module" || true; done
for _ in $(seq 60); do ls /dev/nvme0n1 /dev/nvme0n2 >/dev/null 2>&1 || sleep 1; done

record identify nvme id-ctrl /dev/nvme0n1 --output-format json
record controller deltaleaf-bench drive /dev/nvme0
record probe deltaleaf-bench probe /dev/nvme0n1
run peer --device /dev/nvme0n1 --engine rocksdb

counters before
run raw --device /dev/nvme0n1 --engine deltaleaf --workload fillrandom --size 32M --ops 256k
counters after
run not-blank --device /dev/nvme0n1 --engine deltaleaf
counters refused

record large-sectors-drive deltaleaf-bench drive /dev/nvme0n2 --json
run large-sectors --device /dev/nvme0n2 --engine deltaleaf --erase --precondition 10

echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
chmod a+r /dev/nvme0n1
record unprivileged su nobody -c 'deltaleaf-bench drive /dev/nvme0n1'

# A file system on a linear mapping, which is what LVM makes, on a partition.
printf 'o\nn\np\n1\n2048\n\nw\n' | fdisk -u /dev/nvme0n1 >/dev/null
dmsetup create volume --noudevsync --table '0 819200 linear /dev/nvme0n1p1 0'
/bin/mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 /dev/dm-0
mount -t ext4 /dev/dm-0 /mnt
run mounted --device /dev/nvme0n1 --engine deltaleaf --erase
run directory --device /mnt --engine deltaleaf,rocksdb,wiredtiger --ops 50k

tar -czC / results | base64 >/dev/ttyS1
poweroff -f
