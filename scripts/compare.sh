#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: scripts/compare.sh [--full] [--device PATH [--erase]] [FLAGS OF deltaleaf-bench run...]

Installs what is missing, builds the bench, and says which engine wears a compressing drive least,
and which an ordinary one: deltaleaf (plain, zstd, LZ4), RocksDB (plain, compressed, tuned,
universal) or WiredTiger. By default it overwrites 48 MiB of 32 B records on the emulated drive.

  --full            records of 128, 32 and 16 B, every engine and ablation, 256 MiB of data
  --values FILE     draw the values from a sample of your own data
  --flash-size 1.5x count garbage collection, on flash of that many times the data
  --device DIR      run in a directory, and read the counters of the drive under it
  --device DEVICE   for each engine: discard the block device, make a file system, mount it, run
  --erase           allow that on a device that is not blank. All that it holds is destroyed
  --file-system FS  ext4 (the default) or xfs

Other flags go to the bench: see docs/bench.md and docs/drives.md. For example:
  scripts/compare.sh --record-size 128 --json
  scripts/compare.sh --device /dev/nvme0n1 --erase --precondition 80 --size 100G

DELTALEAF_NO_INSTALL=1 installs nothing. DELTALEAF_BIN=DIR uses the bench in DIR and builds nothing.
END
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/build_bench.sh"

die() {
  echo "compare.sh: $*" >&2
  exit 2
}

device=emu file_system=ext4 output='' full=false job_file=false
erase=() job_flags=() counter_flags=() drive_flags=() print_flags=() keep_flags=()

parse_arguments() {
  while (($# > 0)); do
    case $1 in
      --device=* | --file-system=* | --output=* | --counters=* | --counter-command=* | \
        --precondition=* | --settle=*)
        set -- "${1%%=*}" "${1#*=}" "${@:2}"
        continue
        ;;
      --device | --file-system | --output | --counters | --counter-command | --precondition | --settle)
        (($# > 1)) || die "$1 needs a value"
        take_value "$1" "$2"
        shift
        ;;
      -h | --help) usage && exit ;;
      --full) full=true ;;
      --erase) erase=(--erase) ;;
      --json | --quiet) print_flags+=("$1") ;;
      --append | --resume) keep_flags+=("$1") ;;
      --erase=*) die "--erase takes no value" ;;
      *) take_job_word "$1" ;;
    esac
    shift
  done
  [[ $file_system == ext4 || $file_system == xfs ]] || die "--file-system must be ext4 or xfs"
}

# A word that is neither a flag nor a flag's value names a job file.
take_job_word() {
  local before=--dry-run
  ((${#job_flags[@]} == 0)) || before=${job_flags[-1]}
  if [[ $1 != -* && ($before != --* || $before == *=* || $before == --dry-run) ]]; then job_file=true; fi
  job_flags+=("$1")
}

take_value() {
  case $1 in
    --device) device=$2 ;;
    --file-system) file_system=$2 ;;
    --output) output=$2 ;;
    --counters | --counter-command) counter_flags+=("$1" "$2") ;;
    *) drive_flags+=("$1" "$2") ;;
  esac
}

# Whether the user gave any of these flags.
given() {
  local flag word
  for flag in "$@"; do
    for word in "${job_flags[@]}"; do
      [[ $word != "$flag" && $word != "$flag"=* ]] || return 0
    done
  done
  return 1
}

add_both_stores() {
  [[ $device != emu ]] || given --store || job_flags+=(--store "file,raw")
}

add_full_defaults() {
  given --record-size --value-size --field-length --values --trace ||
    job_flags+=(--record-size "128,32,16")
  given --engine || job_flags+=(--engine all)
  add_both_stores
  given --size --records --trace || job_flags+=(--size 256M)
}

# A job file's own choices stand, since a flag would override them.
add_defaults() {
  ! given --engine && ! $job_file || return 0
  local peers=rocksdb,rocksdb-zstd,rocksdb-tuned,rocksdb-universal,wiredtiger
  job_flags+=(--engine "deltaleaf,deltaleaf-zstd,deltaleaf-lz4,$peers")
  add_both_stores
  # Runs of this size average under half a minute on two cores.
  given --size --records --trace || job_flags+=(--size 48M)
}

run_in_one_go() {
  local command=("$bench" run "${job_flags[@]}" "${counter_flags[@]}" "${drive_flags[@]}"
    "${print_flags[@]}" "${keep_flags[@]}" "${erase[@]}")
  [[ $device == emu ]] || command+=(--device "$device")
  [[ -z $output ]] || command+=(--output "$output")
  if [[ -d $device && $("$bench" drive "$device" "${counter_flags[@]}" 2>&1) == *CAP_SYS_ADMIN* ]]; then
    echo "Reading the drive's counters needs root." >&2
    as_root "${command[@]}"
  else
    exec "${command[@]}"
  fi
}

# Prints each engine that the flags ask for, once. Bad flags fail here, before any erasing.
list_engines() {
  "$bench" run "${job_flags[@]}" --dry-run --json | python3 -c '
import json, sys
text = sys.stdin.read()
print(*dict.fromkeys(job["engine"] for job in json.loads(text)["jobs"]) if text else [])'
}

drop_engine_flag() {
  set -- "${job_flags[@]}"
  job_flags=()
  while (($# > 0)); do
    case $1 in
      --engine) shift ;;
      --engine=*) ;;
      *) job_flags+=("$1") ;;
    esac
    shift
  done
}

# The bench refuses a device that is mounted or in use, or that is not blank and may not be erased.
check_device() {
  as_root "$bench" run --dry-run --engine deltaleaf --device "$device" "$@" \
    "${counter_flags[@]}" "${drive_flags[@]}" >/dev/null
}

make_file_system() {
  # wipefs and blkdiscard open the device exclusively, so neither touches one that came into use.
  as_root wipefs --all --quiet "$device"
  as_root blkdiscard "$device" || echo "Going on without a discard: old data stays in the flash." >&2
  if [[ $file_system == xfs ]]; then
    as_root mkfs.xfs -q -f -K "$device"
  else
    # Lazy initialisation would go on writing during the run.
    as_root mkfs.ext4 -q -b 4096 -m 0 -T largefile \
      -E nodiscard,lazy_itable_init=0,lazy_journal_init=0 "$device" </dev/null >/dev/null
  fi
}

clean_up() {
  if mountpoint -q "$mount_point"; then
    as_root umount "$mount_point" || as_root umount --lazy "$mount_point"
  fi
  as_root rmdir "$mount_point"
  rm -rf "$scratch"
}

# Runs one engine on a fresh file system, and keeps the bench's worst exit status in $status.
run_engine() {
  local engine=$1 code=0
  echo "$engine: discarding $device and making $file_system on it" >&2
  make_file_system
  # With `discard`, the drive learns of deleted files, and stops carrying their data.
  as_root mount -t "$file_system" -o noatime,discard "$device" "$mount_point"
  as_root "$bench" run "${job_flags[@]}" "${counter_flags[@]}" "${drive_flags[@]}" "${@:2}" \
    --engine "$engine" --device "$mount_point" --output "$output" "${keep_flags[@]}" || code=$?
  as_root umount "$mount_point"
  ((code < 128)) || exit "$code"
  ((code <= status)) || status=$code
  ((${#keep_flags[@]} > 0)) || keep_flags=(--append)
}

run_on_block_device() {
  local listed engines engine
  listed=$(list_engines)
  read -ra engines <<<"$listed"
  ((${#engines[@]} > 0)) || die "this build has none of the engines asked for"
  check_device "${erase[@]}"
  if given --dry-run; then
    echo "Would erase $device and make $file_system on it for each of: ${engines[*]}"
    return
  fi
  [[ -z $output ]] || as_root test -w "$(dirname -- "$output")" || die "cannot write $output"
  if [[ $file_system == xfs ]]; then install_packages xfsprogs; else install_packages e2fsprogs; fi
  drop_engine_flag

  # The same name each time lets --resume know the jobs. Making it keeps out a second comparison.
  mount_point=/run/deltaleaf-compare-${device##*/}
  as_root mkdir "$mount_point" || die "if no other comparison runs on $device, remove $mount_point"
  scratch=$(mktemp -d)
  trap clean_up EXIT
  trap 'exit 130' INT TERM HUP
  output=${output:-$scratch/results.json}
  status=0
  for engine in "${engines[@]::${#engines[@]}-1}"; do run_engine "$engine" --quiet; done
  run_engine "${engines[-1]}" "${print_flags[@]}"
  exit "$status"
}

parse_arguments "$@"
[[ $device == emu || -e $device ]] || die "--device: $device does not exist"
if $full; then add_full_defaults; fi
add_defaults
build_bench "$root"
if [[ $device != emu && -b $device ]]; then
  device=$(realpath -- "$device")
  PATH+=:/usr/sbin:/sbin
  run_on_block_device
else
  run_in_one_go
fi
