#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: scripts/tool-memory.sh [RECORDS]

Prints the peak resident memory of load, dump, backup and verify for RECORDS records of 128 B
(1,000,000 by default) and for ten times as many, and fails if it grows by more than 1 MiB.
It needs about 10 kB of space in $TMPDIR for each of RECORDS. DELTALEAF names the program to
measure, in place of build/release/bin/deltaleaf.
END
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/scripts/lib/packages.sh"

records=${1:-1000000}
case $records in
  -h | --help) usage && exit ;;
  0* | *[!0-9]*) usage >&2 && exit 2 ;;
esac
tool=${DELTALEAF:-$root/build/release/bin/deltaleaf}
[[ -x $tool ]] || { echo "$tool is missing: build the release preset first" >&2 && exit 2; }
install_packages time

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Keys of 16 B and values of 112 B.
make_dump() {
  awk -v count="$1" 'BEGIN {
    print "VERSION=3\nformat=bytevalue\ntype=btree\nHEADER=END"
    for (i = 0; i < 26; ++i) filler = filler sprintf("%08x", int(rand() * 2147483647))
    for (i = 0; i < count; ++i) printf " %032x\n %016x%s\n", i, i, filler
    print "DATA=END"
  }'
}

# measure RECORDS COMMAND ARGUMENT...
measure() {
  command time --format '%M %e' --output "$scratch/$2.$1" "$tool" "${@:2}" >/dev/null
}

for count in "$records" $((10 * records)); do
  make_dump "$count" | measure "$count" load "$scratch/store" -
  measure "$count" dump "$scratch/store"
  measure "$count" backup "$scratch/store" "$scratch/copy"
  measure "$count" verify "$scratch/store"
  rm "$scratch/store" "$scratch/copy"
done

status=0
printf '%-8s %22s %22s\n' command "$records records" "$((10 * records)) records"
for command in load dump backup verify; do
  read -r small small_seconds <"$scratch/$command.$records"
  read -r large large_seconds <"$scratch/$command.$((10 * records))"
  verdict=
  ((large <= small + 1024)) || verdict=GROWS status=1
  printf '%-8s %8s KiB %7s s %8s KiB %7s s %s\n' "$command" "$small" "$small_seconds" "$large" \
    "$large_seconds" "$verdict"
done
exit "$status"
