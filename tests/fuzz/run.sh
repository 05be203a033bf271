#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: tests/fuzz/run.sh [SECONDS [FUZZER...]]

Builds the fuzzers with Clang, ASan and UBSan, and runs each for SECONDS (default 3).
  decoders (the default)   backup extent free_map inner_node superblock twig_log wal_group
  store                    a whole store; it takes longer to build
DELTALEAF_TEST_SEED moves the seed. The build, the corpus and any failing input go to
FUZZ_DIR (default build/fuzz). To replay an input, pass its file to FUZZ_DIR/bin/FUZZER_fuzzer.
END
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$root"
source scripts/lib/packages.sh
source scripts/lib/llvm.sh

seconds=${1:-3}
case $seconds in
  -h | --help) usage && exit ;;
  0* | *[!0-9]*) echo "SECONDS must be a whole number above 0, not $seconds" >&2 && exit 2 ;;
esac
fuzzers=("${@:2}")
((${#fuzzers[@]} > 0)) || fuzzers=(backup extent free_map inner_node superblock twig_log wal_group)
build=${FUZZ_DIR:-build/fuzz}

choose_llvm_version
install_packages "${BUILD_PACKAGES[@]}" "${GTEST_PACKAGES[@]}" "clang-$LLVM_VERSION" \
  "libclang-rt-$LLVM_VERSION-dev"
cmake --preset asan -B "$build" -DDELTALEAF_FUZZ=ON -DDELTALEAF_BUILD_TOOLS=OFF \
  -DCMAKE_C_COMPILER="$(llvm_tool clang)" -DCMAKE_CXX_COMPILER="$(llvm_tool clang++)" \
  -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link >/dev/null
cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target "${fuzzers[@]/%/_fuzzer}"

for name in "${fuzzers[@]}"; do
  mkdir -p "$build/corpus/$name"
  log=$build/$name.log
  # To libFuzzer, seed 0 means a random one.
  if ! "$build/bin/${name}_fuzzer" "$build/corpus/$name" -seed=$((${DELTALEAF_TEST_SEED:-0} + 1)) \
    -max_total_time="$seconds" -timeout=120 -malloc_limit_mb=256 -max_len=5000 \
    -artifact_prefix="$build/$name-" >"$log" 2>&1; then
    tail -n 60 "$log"
    echo "The $name fuzzer failed, see $log" >&2
    exit 1
  fi
  echo "$name: $(tail -n 1 "$log")"
done
