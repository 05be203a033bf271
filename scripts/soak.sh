#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: scripts/soak.sh [STEP...]

Runs the seeded tests for long, on new seeds. Without a STEP it runs them all:
  cuts     the crash simulator, for CUTS power cuts (default 100000)
  kill     SIGKILL on real files, KILLS times for each kind of store (default 100), and ten times
           as many of writers and the readers beside them
  model    the model, fault and thread tests, on ROUNDS seeds (default 10)
  fuzz     each fuzzer for FUZZ_SECONDS (default 60)
  bugs     plants bugs in a copy of the sources, and requires that each is caught
SEED is the first seed (default: the time). BUILD_DIR may name a build to use, such as
build/tsan; the default is build/release.
END
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
source scripts/lib/packages.sh

seed=${SEED:-$(date +%s)}
build=${BUILD_DIR:-build/release}

# run_tests PROGRAM FILTER VARIABLE=VALUE...
run_tests() {
  local command=(env "${@:3}" "$build/tests/bin/$1" --gtest_brief=1 "--gtest_filter=$2")
  "${command[@]}" && return
  echo "Failed. To run it again: ${command[*]@Q}" >&2
  exit 1
}

step_cuts() {
  run_tests crash_tests 'CrashSimulator.RandomFaults*' DELTALEAF_TEST_SEED="$seed" \
    DELTALEAF_TEST_CUTS="${CUTS:-100000}"
}

step_kill() {
  run_tests crash_tests '*KilledProcesses*' DELTALEAF_TEST_SEED="$seed" \
    DELTALEAF_TEST_KILLS=$((10 * ${KILLS:-100}))
  run_tests crash_tests '*Sigkill*' DELTALEAF_TEST_SEED="$seed" DELTALEAF_TEST_KILLS="${KILLS:-100}"
}

step_model() {
  local round
  for ((round = seed; round < seed + ${ROUNDS:-10}; round++)); do
    run_tests model_tests '*Model*' DELTALEAF_TEST_SEED="$round" DELTALEAF_TEST_STEPS=3000
    run_tests crash_tests '-*Sigkill*:*RandomFaults*' DELTALEAF_TEST_SEED="$round"
    run_tests stress_tests '*' DELTALEAF_TEST_SEED="$round"
  done
}

step_fuzz() {
  DELTALEAF_TEST_SEED=$seed tests/fuzz/run.sh "${FUZZ_SECONDS:-60}"
  DELTALEAF_TEST_SEED=$seed tests/fuzz/run.sh "${FUZZ_SECONDS:-60}" store
}

step_bugs() { tests/crash/plant_bugs.sh; }

steps=("$@")
((${#steps[@]} > 0)) || steps=(cuts kill model fuzz bugs)
for step in "${steps[@]}"; do
  case $step in
    cuts | kill | model | fuzz | bugs) ;;
    -h | --help) usage && exit ;;
    *) echo "Unknown step: $step" >&2 && usage >&2 && exit 2 ;;
  esac
done
for name in SEED CUTS KILLS ROUNDS FUZZ_SECONDS; do
  [[ ${!name:-0} =~ ^(0|[1-9][0-9]{0,14})$ ]] && continue
  echo "$name must be a whole number, not ${!name}" >&2
  exit 2
done

install_packages "${BUILD_PACKAGES[@]}" "${GTEST_PACKAGES[@]}"
[[ -n ${BUILD_DIR:-} ]] || cmake --preset release >/dev/null
cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target crash_tests model_tests stress_tests

for step in "${steps[@]}"; do
  echo "$step: from seed $seed"
  start=$SECONDS
  "step_$step"
  echo "$step: passed in $((SECONDS - start)) s"
done
