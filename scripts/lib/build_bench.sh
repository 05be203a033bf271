# shellcheck shell=bash
# Source it after packages.sh. `build_bench ROOT` installs what deltaleaf-bench needs, builds that
# program alone, and sets $bench to it. With DELTALEAF_BIN set, it takes the one in that folder.

# shellcheck disable=SC2034  # $bench is for the scripts that source this file.
build_bench() {
  local root=$1 log=$1/build/bench-build.log
  bench=${DELTALEAF_BIN:-$root/build/release/bin}/deltaleaf-bench
  [[ -z ${DELTALEAF_BIN:-} ]] || return 0

  # The preset looks for the tests' libraries too, though no test is built here.
  install_packages "${BUILD_PACKAGES[@]}" "${BENCH_PACKAGES[@]}" "${GTEST_PACKAGES[@]}" python3
  echo "Building deltaleaf-bench. The first build takes a few minutes." >&2
  mkdir -p "$root/build"
  if ! cmake -S "$root" --preset release >"$log" 2>&1; then
    tail -n 40 "$log" >&2
    return 1
  fi
  local build=(cmake --build "$root/build/release" --target deltaleaf-bench
    --parallel "${JOBS:-$(nproc)}")
  if [[ -t 2 ]]; then
    "${build[@]}" >&2
  elif ! "${build[@]}" >>"$log" 2>&1; then
    tail -n 40 "$log" >&2
    return 1
  fi
}
