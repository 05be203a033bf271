# shellcheck shell=bash
# Builds the bench against another RocksDB than the system's. Source it after packages.sh.

# `fetch_rocksdb PREFIX` installs conda-forge's release build of RocksDB there, once.
fetch_rocksdb() {
  local prefix=$1
  [[ ! -e $prefix/lib/librocksdb.so ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Fetching a current RocksDB needs micromamba. Install it, or name your own build." >&2
    return 1
  fi
  echo "Installing RocksDB from conda-forge with micromamba, in $prefix" >&2
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge rocksdb >&2
}

# `build_bench_with_rocksdb ROOT PREFIX` sets $bench. It has a build folder of its own, so that the
# usual one keeps the system's RocksDB.
# shellcheck disable=SC2034  # $bench is for the scripts that source this file.
build_bench_with_rocksdb() {
  local root=$1 prefix=$2 folder=$1/build/other-rocksdb
  install_packages "${BUILD_PACKAGES[@]}" "${BENCH_PACKAGES[@]}" "${GTEST_PACKAGES[@]}" python3
  cmake -S "$root" --preset release -B "$folder" --log-level=WARNING \
    "-DDELTALEAF_ROCKSDB_ROOT=$prefix" >&2
  cmake --build "$folder" --target deltaleaf-bench --parallel "${JOBS:-$(nproc)}" >&2
  bench=$folder/bin/deltaleaf-bench
}
