#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: scripts/test.sh [STEP...]

Installs what is missing, builds, lints and tests. Without a STEP it runs them all:
  release   every test, the examples and the docs' code samples, in a release build
  lint      scripts/lint.sh
  asan      the library's tests under AddressSanitizer and UndefinedBehaviorSanitizer
  tsan      the library's tests under ThreadSanitizer
  fuzz      a short, seeded run of each fuzzer
  package   the install, the .deb, and the examples outside the checkout with GCC and Clang
  python    the Python package, built as a wheel and used outside the checkout
  java      the Java and Kafka Streams jars, with a broker on loopback
This one runs only when it is named:
  quick     the unit, model and golden tests, in under three minutes with their build
Each step's output goes to build/logs/. JOBS limits the processes of each step.
END
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
source scripts/lib/packages.sh
source scripts/lib/llvm.sh

readonly LOGS=build/logs
# Other stores' own tools, the programs that the emulator's tests run, and packaging.
readonly TEST_PACKAGES=(python3 python3-matplotlib lmdb-utils rocksdb-tools wiredtiger wamerican
  btrfs-progs db-util fio sqlite3 e2fsprogs git dpkg-dev file time groff-base)
export JOBS=${JOBS:-$(nproc)}

build() {
  cmake --preset "$1" "${@:2}"
  cmake --build --preset "$1" --parallel "$JOBS"
}

# GCC 12's sanitizers cannot start on kernels that randomise addresses widely.
without_aslr() {
  if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}

sanitized() {
  build "$1" -DDELTALEAF_BUILD_TOOLS=OFF
  without_aslr ctest --preset "$1" --parallel "$JOBS"
}

step_build() { build release; }
step_release() { ctest --preset release --parallel "$JOBS"; }
step_quick() {
  build quick
  ctest --preset quick --parallel "$JOBS"
}
step_lint() { scripts/lint.sh; }
step_asan() { sanitized asan; }
step_tsan() { sanitized tsan; }
step_fuzz() { without_aslr tests/fuzz/run.sh; }
step_package() { tests/packaging/run.sh build/release; }
step_python() { bindings/python/test.sh build/release; }
step_java() { bindings/java/test.sh build/release; }

run_step() {
  local log=$LOGS/$1.log start=$SECONDS status=0
  echo "$1: started"
  # A condition around the step would switch off `set -e` inside it, and a job keeps it on.
  "step_$1" >"$log" 2>&1 &
  wait $! || status=$?
  if ((status == 0)); then
    echo "$1: passed in $((SECONDS - start)) s$(skipped_tests "$log")"
  else
    touch "$LOGS/$1.failed"
    printf '%s\n' "$(tail -n 150 "$log")" "$1: FAILED in $((SECONDS - start)) s, see $log"
  fi
}

skipped_tests() {
  local count
  count=$(grep -c '(Skipped)$' "$1") || return 0
  echo ", with $count skipped ($1 lists them)"
}

wanted() { [[ " ${steps[*]} " == *" $1 "* ]]; }

# Two workers share the steps, so that one computes while the other waits for the disk.
work() {
  local step
  for step in "${steps[@]}"; do
    if mkdir "$LOGS/$step.taken" 2>/dev/null; then run_step "$step"; fi
  done
}

# Ends a process that this script started, and all below it.
stop_tree() {
  local child children
  children=$(cat "/proc/$1/task/"*/children 2>/dev/null) || true
  kill "$1" 2>/dev/null || true
  for child in $children; do stop_tree "$child"; done
}

stop_jobs() {
  local job
  for job in $(jobs -p); do stop_tree "$job"; done
  exit 130
}

steps=("$@")
((${#steps[@]} > 0)) || steps=(release asan tsan lint package java fuzz python)
for step in "${steps[@]}"; do
  case $step in
    quick | release | lint | asan | tsan | fuzz | package | python | java) ;;
    -h | --help) usage && exit ;;
    *) echo "Unknown step: $step" >&2 && usage >&2 && exit 2 ;;
  esac
done

if [[ ${steps[*]} == quick ]]; then
  install_packages "${BUILD_PACKAGES[@]}" "${GTEST_PACKAGES[@]}" python3
else
  choose_llvm_version
  install_packages "${BUILD_PACKAGES[@]}" "${BENCH_PACKAGES[@]}" "${GTEST_PACKAGES[@]}" \
    "${TEST_PACKAGES[@]}" "clang-$LLVM_VERSION" "libclang-rt-$LLVM_VERSION-dev" \
    "${LINT_PACKAGES[@]}" "clang-tidy-$LLVM_VERSION"
fi
rm -rf "$LOGS"
mkdir -p "$LOGS"
# Background jobs ignore Ctrl-C.
trap stop_jobs INT TERM

if wanted release || wanted package || wanted python || wanted java; then
  run_step build
  [[ ! -e $LOGS/build.failed ]] || exit 1
fi
work &
first=$!
work &
wait "$first"
wait $!

failed=()
for step in "${steps[@]}"; do
  [[ ! -e $LOGS/$step.failed ]] || failed+=("$step")
done
if ((${#failed[@]} > 0)); then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
echo "Passed in $((SECONDS / 60)) min $((SECONDS % 60)) s: ${steps[*]}"
