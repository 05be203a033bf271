#!/usr/bin/env bash
# Shows the tests' power: plants one bug at a time in a copy of the sources, and requires that it is
# caught. The simulator's audit of the I/O is off, so each must show as lost or damaged data.
# An argument picks the bugs whose names have it. BUGS_DIR names a folder that keeps the copy and its
# build for the next run.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=${BUGS_DIR:-$root/build/bugs}
wanted=${1:-}
mkdir -p "$work"
cd "$work"
# An earlier run may have left objects with a bug in them, so the copies count as new.
rm -rf src
tar -C "$root" -c CMakeLists.txt CMakePresets.json LICENSE cmake emulator examples include tests | tar -x
cp -R "$root/src" .
cmake --preset release '-DCMAKE_CXX_FLAGS_RELEASE=-O1 -DNDEBUG' -DDELTALEAF_INSTALL=OFF \
  -DDELTALEAF_BUILD_TOOLS=OFF -DDELTALEAF_BUILD_BENCH=OFF >/dev/null

build() { cmake --build --preset release --parallel "${JOBS:-$(nproc)}" --target "$program" >build.log; }

run_tests() {
  DELTALEAF_TEST_SEED=0 DELTALEAF_TEST_CUTS=10000 DELTALEAF_TEST_AUDIT=0 timeout 180 \
    "build/release/tests/bin/$program" --gtest_brief=1 --gtest_fail_fast "--gtest_filter=$filter" \
    >tests.log 2>&1
}

# `judged_by PROGRAM FILTER` names the tests for the trials that follow.
judged_by() { program=$1 filter=$2 has_passed=0; }

missed=0
# trial NAME FILE OLD NEW
trial() {
  [[ $1 == *"$wanted"* ]] || return 0
  if ((!has_passed)); then
    build
    run_tests || { echo "$filter fails without a bug, see $work/tests.log" >&2 && exit 2; }
    has_passed=1
  fi
  local source
  source=$(<"$2")
  [[ $source == *"$3"* ]] || { echo "$2 no longer has: $3" >&2 && exit 2; }
  printf '%s\n' "${source/"$3"/"$4"}" >"$2"
  build
  printf '%s\n' "$source" >"$2"
  if run_tests; then
    echo "$1: NOT caught" >&2
    missed=1
  else
    local status=$? how
    how=$(grep -a -m1 -A1 ': Failure' tests.log | tail -n 1 | cut -c 1-300) ||
      how="The tests crashed or hung, with status $status."
    echo "$1: caught. $how"
  fi
}

judged_by crash_tests '*RandomFaults*'
trial "No flush before the superblock" src/space/superblocks.cpp \
  'DELTALEAF_TRY(disk.flush());' ''
trial "An extent is cleared before the checkpoint" src/space/space.cpp \
  'changes_.removed.add(run);' \
  'changes_.removed.add(run);
   if (run.blocks == extent_blocks_ && claimed == claimed_.count()) disk_.clear({&run, 1}).ok();'
trial "A reused extent still counts as stale" src/space/space.cpp \
  'if (is_stale) stale_.remove(run);' ''
trial "A commit is acknowledged before the flush" src/wal/wal.cpp \
  $'flush_sealed() {\n  DELTALEAF_TRY(disk_.flush());' 'flush_sealed() {'
trial "The ring is reused before its group is durable" src/wal/wal.cpp \
  'if (settled_ < sealed_through_) {' 'if (false) {'
trial "The zeros ahead of a sync start one block early" src/wal/wal.cpp \
  'zeros_ahead(layout_.locate(head_))' 'zeros_ahead(layout_.locate(head_ - 1))'
trial "A compressed WAL group keeps the room of a plain one" src/wal/wal.cpp \
  'head_ -= plain_blocks - sealed_.blocks();' ''
trial "A file's end is cut off before what lies there has moved" src/space/space.cpp \
  $'  headroom_ = 0;\n' $'  headroom_ = 0;\n  if (extent_blocks_ == 1) --blocks;\n'
trial "The upgrade forgets the first page of the old free map" src/space/stored_map.cpp \
  $'    DELTALEAF_TRY(add_page(ref, page, tree));\n    if (ref.exists()) own' \
  $'    if (page != 0) { DELTALEAF_TRY(add_page(ref, page, tree)); }\n    if (ref.exists()) own'
trial "A twig's log is appended to without its summary's old bytes" \
  src/format/twig_log.cpp 'std::size_t bytes = log.open_bytes;' \
  'std::size_t bytes = log.open_bytes;
   if (block != nullptr) std::fill_n(block, 4, 0);'
trial "Replay applies operands that a leaf has already" src/commit/committer.cpp \
  'if (sequence > (*route)->flushed()) grew |=' \
  'if (sequence > (*route)->flushed() || change.kind == Kind::steps) grew |='
trial "A range removal drops a leaf that it only touches" src/tree/flush/leaf_updater.cpp \
  'first != nullptr && first->second >= upper;' 'first != nullptr;'
trial "A loaded tree is named before its keys are durable" src/ops/bulk_load.cpp \
  'DELTALEAF_TRY(uses_wal ? checkpoint() : Status{});' ''

judged_by model_tests '*Model*:*Expiring*:*LongKey*:*PointReads*:*ShortScans*'
trial "A rebase drops what has expired only for new readers" src/tree/flush/flusher.cpp \
  'timeline_.expiry_horizon();' 'timeline_.clock().now();'
trial "A range removal misses the long keys at its start" src/ops/long_key_removal.cpp \
  'DELTALEAF_TRY(first ? remove_each(' 'DELTALEAF_TRY(false ? remove_each('
trial "A filter of a leaf's log outlasts an append" src/memory/node.h \
  'return of(ref).marked(2);' 'return NodeId{ref.extent, ref.page_checksum, 0}.marked(2);'
trial "A slice serves keys past its end" src/tree/read/leaf_slice.cpp \
  'return reaches_down && reaches_up;' 'return reaches_down || reaches_up;'

judged_by crash_tests '*LiveReader*'
trial "A checkpoint frees what a reader in another process needs" src/space/space.cpp \
  'readers_.hold_back(garbage, superblock);' 'static_cast<void>(superblock);'

judged_by backup_tests '*'
trial "An incremental backup overlooks an append to a leaf's log" src/backup/survey.cpp \
  'if (!log_differs && !twig_log_ &&' 'if (!twig_log_ &&'

judged_by stress_tests 'SharedRuntime.Stores*:*Race.EveryOperationRunsBesideEveryOther*'
trial "Stores that share a cache see each other's leaves" src/memory/node_cache.h \
  'store_(table.add_store())' 'store_(table.add_store() * 0)'
trial "A commit trusts its forecast after a flush" src/commit/route_forecast.h \
  'if (tree_.segments_retired() != segments_retired_) return {};' ''

exit "$missed"
