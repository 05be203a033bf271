#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: bindings/python/test.sh [BUILD]

Builds the wheel, installs it, and runs its tests and the manual's samples outside the checkout.
Then it checks the Python with ruff and mypy, and the C++ with clang-tidy.
BUILD is a finished release build of this checkout, such as build/release. Its libraries are then
linked, and not compiled again. It installs what is missing: Debian packages with apt, and Python
ones under build/. PYTHON names the interpreter, and JOBS limits the processes.
END
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/llvm.sh"

readonly SOURCE=$root/bindings/python
readonly WORK=$root/build/python
readonly VENV=$WORK/venv
python=${PYTHON:-python3}
# ruff and mypy are the releases that the project's lint uses.
mapfile -t tools < <(grep -oE '(ruff|mypy)==[0-9.]+' "$root/scripts/lint.sh")
tools+=(nanobind==3.1.0 scikit-build-core==1.1.2 pytest==9.2.0)

install_tools() {
  choose_llvm_version
  install_packages "${BUILD_PACKAGES[@]}" python3-dev python3-venv "clang-tidy-$LLVM_VERSION"
  # Debian packages CPython's own tests apart from the interpreter.
  "$python" -c 'import test.mapping_tests' 2>/dev/null ||
    install_packages "libpython$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')-testsuite"

  local wanted
  wanted="$("$python" -VV) ${tools[*]}"
  [[ $(cat "$VENV/installed" 2>/dev/null) != "$wanted" ]] || return 0
  echo "Installing with pip, under build/: ${tools[*]}" >&2
  rm -rf "$WORK/cmake"
  "$python" -m venv --clear "$VENV"
  pip install --no-compile "${tools[@]}"
  echo "$wanted" >"$VENV/installed"
}

pip() { "$VENV/bin/python" -m pip --quiet --disable-pip-version-check "$@"; }

# Without isolation, nanobind's headers are still there when clang-tidy needs them.
install_wheel() {
  CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)} pip wheel --no-build-isolation --no-deps \
    --config-settings=build-dir="$WORK/cmake" \
    --config-settings=cmake.define.DELTALEAF_BUILT_IN="$built_in" "$SOURCE"
  pip install --force-reinstall --no-index deltaleaf-*.whl
}

run_tests() {
  "$VENV/bin/python" -m pytest --quiet -p no:cacheprovider --basetemp=tests "$SOURCE/tests"
}

# The samples see the package as a user's program does, through the installed wheel's types.
check_python() {
  # shellcheck disable=SC2016  # The backquotes are Markdown's.
  sed -n '/^```python$/,/^```$/{/^```/!p}' "$root/docs/python.md" >samples.py
  local mypy=("$VENV/bin/python" -m mypy --config-file "$root/mypy.ini" --cache-dir "$WORK/mypy")
  "$VENV/bin/ruff" format --no-cache --diff "$SOURCE"
  "$VENV/bin/ruff" check --no-cache "$SOURCE"
  "${mypy[@]}" "$SOURCE/src/deltaleaf" "$SOURCE/benchmark.py"
  "${mypy[@]}" samples.py
}

check_cpp() {
  "$(llvm_tool clang-tidy)" --quiet -p "$WORK/cmake" --config-file="$root/.clang-tidy" \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-UNDEBUG \
    "$WORK"/cmake/CMakeFiles/_native.dir/Unity/*.cxx
}

case ${1:-} in
  -h | --help) usage && exit ;;
  -*) echo "Unknown option: $1" >&2 && exit 2 ;;
  "") built_in="" ;;
  *) built_in=$(realpath --canonicalize-existing "$1") ;;
esac

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
for step in install_tools install_wheel run_tests check_python check_cpp; do
  start=$SECONDS
  "$step"
  echo "$step: done in $((SECONDS - start)) s"
done
