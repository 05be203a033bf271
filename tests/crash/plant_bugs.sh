#!/usr/bin/env bash
# Shows the crash simulator's power: plants one bug at a time in a copy of the sources, and requires
# that the simulator catches it. The audit of the I/O is off, so each must show as lost or damaged
# data. BUGS_DIR names a folder that keeps the copy and its build for the next run.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=${BUGS_DIR:-$root/build/bugs}
mkdir -p "$work"
cd "$work"
rm -rf src
tar -C "$root" -c CMakeLists.txt CMakePresets.json LICENSE cmake emulator examples include src tests |
  tar -x
# An earlier run may have left objects with a bug in them.
touch src/space/*.cpp src/wal/*.cpp src/format/*.cpp
cmake --preset release -DDELTALEAF_INSTALL=OFF -DDELTALEAF_BUILD_TOOLS=OFF -DDELTALEAF_BUILD_BENCH=OFF >/dev/null

build() { cmake --build --preset release --parallel "${JOBS:-$(nproc)}" --target crash_tests >build.log; }

simulate() {
  DELTALEAF_TEST_SEED=0 DELTALEAF_TEST_CUTS=5000 DELTALEAF_TEST_AUDIT=0 \
    build/release/tests/bin/crash_tests --gtest_filter='*RandomFaults*' >simulator.log 2>&1
}

# trial NAME FILE OLD NEW
trial() {
  local source
  source=$(<"$2")
  [[ $source == *"$3"* ]] || { echo "$2 no longer has: $3" >&2 && exit 2; }
  printf '%s\n' "${source/"$3"/"$4"}" >"$2"
  build
  printf '%s\n' "$source" >"$2"
  if simulate; then echo "$1: NOT caught" >&2 && exit 1; fi
  echo "$1: caught by $(grep -m1 -o 'seed [0-9][^"]*' simulator.log)"
}

build
simulate || { echo "The simulator fails without a bug, see $work/simulator.log" >&2 && exit 2; }

trial "No flush before the superblock" src/space/superblocks.cpp \
  'DELTALEAF_TRY(disk.flush());' ''
trial "An extent is cleared before the checkpoint" src/space/space.cpp \
  'changes_.removed.add(run);' \
  'changes_.removed.add(run);
   if (run.blocks == extent_blocks_ && claimed == claimed_.count()) disk_.clear({&run, 1}).ok();'
trial "A commit is acknowledged before the flush" src/wal/wal.cpp \
  $'flush_sealed() {\n  DELTALEAF_TRY(disk_.flush());' 'flush_sealed() {'
trial "The ring is reused before its group is durable" src/wal/wal.cpp \
  'if (settled_ < sealed_through_) {' 'if (false) {'
trial "A twig's log is appended to without its summary's old bytes" \
  src/format/twig_log.cpp 'std::size_t bytes = log.open_bytes;' \
  'std::size_t bytes = log.open_bytes;
   if (block != nullptr) std::fill_n(block, 4, 0);'
trial "A file's end is cut off before what lies there has moved" src/space/space.cpp \
  'blocks = std::max({blocks, end_locked(garbage_), claimed_.end()});' \
  'blocks = std::max({blocks, end_locked(garbage_), claimed_.end()}) - (extent_blocks_ == 1 ? 1 : 0);'
trial "A compressed WAL group keeps the room of a plain one" src/wal/wal.cpp \
  'head_ -= plain_blocks - sealed_.blocks();' ''
