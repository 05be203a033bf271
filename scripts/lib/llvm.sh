# shellcheck shell=bash
# Chooses the LLVM release for clang-tidy, the fuzzers and the Clang builds. Needs packages.sh.

# Releases of clang-format disagree in small ways, so this one is the reference.
FORMAT_VERSION=19
# shellcheck disable=SC2034  # It is for the scripts that source this file.
LINT_PACKAGES=("clang-format-$FORMAT_VERSION" shellcheck python3-venv)

# Sets LLVM_VERSION, unless the environment has. Release 22 comes first because its clang-tidy
# skips system headers, which makes it four times as fast as 19.
choose_llvm_version() {
  [[ -z ${LLVM_VERSION:-} ]] || return 0
  export LLVM_VERSION=22
  command -v clang-tidy-22 >/dev/null && return 0
  if command -v apt-get >/dev/null && [[ ${DELTALEAF_NO_INSTALL:-0} != 1 ]]; then
    update_package_lists
    apt-cache show clang-tidy-22 2>/dev/null | grep '^Version' >/dev/null && return 0
  fi
  LLVM_VERSION=19
}

# llvm_tool NAME [VERSION] prints Debian's name for the tool if it exists, or else the plain one.
llvm_tool() {
  command -v "$1-${2:-$LLVM_VERSION}" || echo "$1"
}
