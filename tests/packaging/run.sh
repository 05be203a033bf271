#!/usr/bin/env bash
# Uses deltaleaf as other projects do: installed, packaged and fetched, outside the checkout.
# Usage: tests/packaging/run.sh BUILD_DIR     (a finished release build)
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/llvm.sh"
choose_llvm_version

build=$(realpath "${1:?give the build folder}")
jobs=${JOBS:-$(nproc)}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix="$scratch/moved prefix"
cd "$scratch"
cp -r "$root/examples" examples

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# check_manual PREFIX PROGRAM: its page and completion are there, and are those of this program.
check_manual() {
  "$1/bin/$2" --manual | cmp - "$1/share/man/man1/$2.1" || fail "the manual page of $2"
  "$1/bin/$2" --completion | cmp - "$1/share/bash-completion/completions/$2" ||
    fail "the completion of $2"
}

check_bench_component() {
  [[ -e $build/bin/deltaleaf-bench ]] || return 0
  cmake --install "$build" --prefix "$scratch/bench" --component bench >/dev/null
  check_manual "$scratch/bench" deltaleaf-bench
}

# The install must work wherever it ends up.
install_and_move() {
  local component
  for component in runtime development tools; do
    cmake --install "$build" --prefix "$scratch/prefix" --component "$component" >/dev/null
  done
  mv "$scratch/prefix" "$prefix"
  libdir=$(dirname "$(find "$prefix" -name libdeltaleaf.a)")
  [[ ! -e $prefix/bin/deltaleaf-bench ]] || fail "the bench is not a component of its own"
  "$prefix/bin/deltaleaf" put installed.dl key value
  [[ $("$prefix/bin/deltaleaf" get installed.dl key) == value ]] || fail "the installed tool"
  "$prefix/bin/deltaleaf-emu" --version
  check_manual "$prefix" deltaleaf
  check_manual "$prefix" deltaleaf-emu
  if grep -rlIF -e "$root" -e "$build" "$prefix"; then fail "those files name the checkout"; fi
}

check_symbols() {
  local library exported name
  for library in "$libdir"/libdeltaleaf{,_emulator}.so; do
    exported=$(nm --dynamic --defined-only --demangle --format=just-symbols "$library")
    # The first name in each: a C function, or a class or function of the namespace.
    while read -r name; do
      grep -rqE "DELTALEAF_API .*\b$name\b" "$prefix/include" || fail "$library exports $name"
    done < <(sed -E 's/^(vtable|typeinfo|typeinfo name) for //; s/^deltaleaf:://; s/\W.*//' \
      <<<"$exported" | sort -u)
    if grep -E '^[^(]*(internal|State)::' <<<"$exported"; then fail "$library exports those"; fi
    if ldd -r "$library" | grep -iE 'undefined|not found|rocksdb|wiredtiger|lmdb|gtest|fuse'; then
      fail "$library needs those"
    fi
  done

  for library in "$libdir"/libdeltaleaf.so{,.1}; do
    exported=$(nm --dynamic --defined-only --format=just-symbols "$library")
    while read -r name; do
      grep -qx "$name" <<<"$exported" || fail "c.h declares $name, which $library lacks"
    done < <(grep -oP 'DELTALEAF_API .*\b\Kdeltaleaf_\w+(?=\()' "$prefix/include/deltaleaf/c.h")
  done
  if grep -v '^deltaleaf_' <<<"$exported"; then fail "the first soname exports more than C"; fi
  gcc -I"$prefix/include" examples/queue.c "$libdir/libdeltaleaf.so.1" -o queue-first-soname
}

check_pkg_config() {
  local -x PKG_CONFIG_PATH=$libdir/pkgconfig
  # xargs undoes pkg-config's escaping of the space in the prefix.
  pkg-config --cflags --libs deltaleaf deltaleaf-emulator |
    xargs g++ -std=c++20 examples/wear.cpp -o wear-shared
  LD_LIBRARY_PATH=$libdir ./wear-shared
  pkg-config --static --cflags --libs deltaleaf | sed 's/-ldeltaleaf/-l:libdeltaleaf.a/' |
    xargs gcc -std=c99 -Wall -Wextra -Wpedantic -Werror examples/queue.c -o queue-static
  ./queue-static
  LD_LIBRARY_PATH=$libdir ./queue-first-soname
}

check_project_in_c_alone() {
  mkdir c-project
  cat >c-project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(queue C)
find_package(deltaleaf 1.0 REQUIRED)
add_executable(queue ../examples/queue.c)
target_link_libraries(queue PRIVATE deltaleaf::deltaleaf)
END
  cmake -S c-project -B c-project/build -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  cmake --build c-project/build
  c-project/build/queue
}

check_deb() {
  if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "The .deb needs dpkg-dev (Skipped)"
    return
  fi
  cpack --config "$build/CPackConfig.cmake" -B "$scratch/deb"
  local deb=("$scratch"/deb/deltaleaf_*.deb) depends
  depends=$(dpkg-deb --field "${deb[0]}" Depends)
  [[ $depends == *libstdc++* ]] || fail "the .deb does not list its libraries: $depends"
  if grep -iE 'rocksdb|wiredtiger|lmdb' <<<"$depends"; then fail "the .deb depends on a peer"; fi
  dpkg-deb --extract "${deb[0]}" unpacked
  [[ ! -e unpacked/usr/bin/deltaleaf-bench ]] || fail "the .deb holds the bench"
  unpacked/usr/bin/deltaleaf verify installed.dl
  check_manual unpacked/usr deltaleaf
  check_manual unpacked/usr deltaleaf-emu
  build_examples deb gcc g++ -DCMAKE_PREFIX_PATH="$scratch/unpacked/usr"
}

# build_examples NAME CC CXX CMAKE_ARGUMENT...
build_examples() {
  echo "--- examples: $1"
  # Finding any of these would mean that a consumer needs it.
  cmake -S examples -B "$1" -G Ninja --no-warn-unused-cli -DCMAKE_C_COMPILER="$2" \
    -DCMAKE_CXX_COMPILER="$3" -DCMAKE_DISABLE_FIND_PACKAGE_{GTest,CLI11,nlohmann_json,benchmark}=ON \
    "${@:4}" >/dev/null
  cmake --build "$1" --parallel "$jobs"
  ctest --test-dir "$1" --output-on-failure --no-tests=error --parallel "$jobs"
  "$prefix/bin/deltaleaf" verify "$1/service-backup.dl"
  grep -E '^deltaleaf_commits_total [1-9]' "$1/service.prom"
}

# From the files as they are now, committed or not.
make_git_repository() {
  mkdir repository
  cp -r "$root"/{CMakeLists.txt,LICENSE,cmake,emulator,include,src} repository
  git -C repository init --quiet --initial-branch=main
  git -C repository add .
  git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
    commit --quiet --message=Snapshot
}

install_and_move
check_bench_component
check_symbols
check_pkg_config
check_project_in_c_alone
check_deb
make_git_repository
clang=("$(llvm_tool clang)" "$(llvm_tool clang++)")
build_examples installed-gcc gcc g++ -DCMAKE_PREFIX_PATH="$prefix"
build_examples installed-clang "${clang[@]}" -DCMAKE_PREFIX_PATH="$prefix"
build_examples fetched-gcc gcc g++ -DDELTALEAF_GIT_URL="file://$scratch/repository"
build_examples fetched-clang "${clang[@]}" -DDELTALEAF_GIT_URL="file://$scratch/repository"
echo "Packaging passed."
