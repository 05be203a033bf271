#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: scripts/test-nvme.sh

Boots Debian's kernel in QEMU, by software emulation, with an emulated NVMe drive. Runs the bench on
it, and checks the counters against nvme-cli's. It needs apt and x86-64, and no NVMe drive or KVM.
The guest's console and results go to build/nvme/, or to $WORK_DIR.
END
}

if (($# > 0)); then
  [[ $1 == -h || $1 == --help ]] && usage && exit
  usage >&2 && exit 2
fi

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/build_bench.sh"

work=${WORK_DIR:-$root/build/nvme}
guest=$work/guest
PATH+=:/usr/sbin:/sbin

# The package is unpacked, not installed, so the machine's own boot files stay as they are.
fetch_kernel() {
  [[ ! -d $work/kernel ]] || return 0
  local package
  package=$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/^ *Depends: \(linux-image-\)/\1/p')
  [[ -n $package ]] || { echo "apt does not know Debian's linux-image-cloud-amd64" >&2 && exit 2; }
  echo "Downloading $package" >&2
  (cd "$work" && apt-get -qq download "$package")
  dpkg-deb --extract "$work/$package"_*.deb "$work/unpacking"
  rm "$work/$package"_*.deb
  mv "$work/unpacking" "$work/kernel"
}

add_program() {
  local library
  cp -L "$1" "$guest/bin/"
  for library in $(ldd "$1" 2>/dev/null | grep -o '/[^ ]*'); do
    cp -L --parents "$library" "$guest"
  done
}

# Numbers the modules in the order in which the guest must load them.
add_modules() {
  local base=$work/kernel version module count=10
  [[ -d $base/lib/modules ]] || base+=/usr
  version=$(ls "$base/lib/modules")
  depmod --basedir "$base" "$version"
  while read -r module; do
    cp "$module" "$guest/modules/$((count++))-${module##*/}"
  done < <(modprobe --dirname "$base" --set-version "$version" --show-depends --all \
    nvme ext4 crc32c_generic dm-mod | awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
}

make_initramfs() {
  local program
  rm -rf "$guest"
  mkdir -p "$guest"/{bin,dev,etc,mnt,modules,proc,results,sys,tmp}
  for program in "$bench" busybox nvme dmsetup mkfs.ext4; do
    add_program "$(command -v "$program")"
  done
  add_modules
  install -m 755 "$root/tests/drive/nvme_guest.sh" "$guest/init"
  ln -s busybox "$guest/bin/sh"
  chmod -R a+rX "$guest"
  (cd "$guest" && find . | cpio --quiet --create --format newc --owner 0:0) >"$work/initramfs"
}

boot() {
  rm -f "$work"/namespace*.img
  truncate --size 512M "$work"/namespace{1,2}.img
  echo "Booting. The console is in $work/console.log" >&2
  timeout --foreground 1800 qemu-system-x86_64 -accel tcg -cpu max -m 1G -nodefaults -nic none \
    -display none -no-reboot -kernel "$work"/kernel/boot/vmlinuz-* -initrd "$work/initramfs" \
    -append 'console=ttyS0 quiet panic=-1' \
    -serial "file:$work/console.log" -serial "file:$work/results.base64" \
    -device nvme,serial=DELTALEAF1 \
    -drive "file=$work/namespace1.img,format=raw,if=none,id=first,discard=unmap" \
    -device nvme-ns,drive=first \
    -drive "file=$work/namespace2.img,format=raw,if=none,id=second,discard=unmap" \
    -device nvme-ns,drive=second,logical_block_size=4096,physical_block_size=4096
  rm -rf "$work"/namespace*.img "$work/initramfs" "$work/results" "$guest"
  if ! base64 --decode --ignore-garbage "$work/results.base64" | tar -xzmC "$work"; then
    tail -n 40 "$work/console.log" >&2
    echo "The guest did not finish." >&2
    exit 1
  fi
}

build_bench "$root"
install_packages qemu-system-x86 busybox-static cpio kmod nvme-cli dmsetup e2fsprogs python3
mkdir -p "$work"
fetch_kernel
make_initramfs
boot
NVME_RESULTS=$work/results python3 -B "$root/tests/drive/nvme_checks.py" -v
