#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: scripts/lint.sh [--fix] [PATH...]

Checks the given files and folders, or the whole project. Any finding fails it.
  C and C++   clang-format, clang-tidy (headers through the sources that include them)
  shell       shellcheck
  Python      ruff, and mypy outside tests/
--fix formats the files first. It installs what is missing: Debian packages with apt, and ruff and
mypy under build/. BUILD_DIR names a configured build folder to use in place of build/lint,
and JOBS limits the processes.
END
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/llvm.sh"

readonly PYTHON_TOOLS=(ruff==0.17.8 mypy==2.5.0)
readonly VENV=$root/build/lint-venv
jobs=${JOBS:-$(nproc)}
fix=0
failed=()

# Sets `files` to the project's files under the paths that match an extended regular expression.
select_files() {
  mapfile -t files < <(find "${paths[@]}" -type f -not -path 'bindings/*/target/*' | grep -E "$1" | sort)
  ((${#files[@]} > 0))
}

check() {
  echo "$1 (${#files[@]} files)"
  "${@:2}" || failed+=("$1")
}

# Tells of a file only if it has findings, and then all at once, so that files do not interleave.
tidy_one() {
  local output
  output=$("$@" 2>&1) && return 0
  grep -vE '^[0-9]+ (warnings?|errors?).* (generated|as errors?)\.?$' <<<"$output"
  return 1
}

tidy_all() {
  export -f tidy_one
  printf '%s\0' "${files[@]}" |
    xargs -0 -n 1 -P "$jobs" bash -c 'tidy_one "$@"' tidy "$(llvm_tool clang-tidy)" --quiet \
      -p "${BUILD_DIR:-build/lint}" --config-file=.clang-tidy \
      --extra-arg=-Wno-unknown-warning-option --extra-arg=-UNDEBUG
}

# Most of a file's time goes to its headers, so the whole project is checked as the build compiles
# it, several sources to a unit. The largest units go first, so that the workers end together.
replace_files_with_units() {
  local units
  mapfile -t units < <(grep -oP '"file": "\K.*/Unity/[^"]+' build/lint/compile_commands.json |
    xargs -d '\n' ls -S)
  mapfile -t files < <(printf '%s\n' "${files[@]}" | grep -vxFf <(
    grep -ohP '#include "\K[^"]+' "${units[@]}" | xargs -d '\n' realpath --relative-to=.))
  files=("${units[@]}" "${files[@]}")
}

lint_cpp() {
  select_files '\.(c|cpp|h)$' || return 0
  choose_llvm_version
  install_packages "clang-tidy-$LLVM_VERSION" "${BUILD_PACKAGES[@]}" "${BENCH_PACKAGES[@]}" \
    "${GTEST_PACKAGES[@]}"
  local format
  format=$(llvm_tool clang-format "$FORMAT_VERSION")
  if ((fix)); then "$format" -i "${files[@]}"; fi
  check clang-format "$format" --dry-run --Werror "${files[@]}"

  select_files '\.(c|cpp)$' || return 0
  # These need Python's or Java's headers, so each package's test.sh gives them to clang-tidy.
  mapfile -t files < <(printf '%s\n' "${files[@]}" | grep -v '^bindings/')
  ((${#files[@]} > 0)) || return 0
  # clang-tidy cannot read GCC's precompiled headers.
  [[ -n ${BUILD_DIR:-} ]] || cmake --preset release -B build/lint -DDELTALEAF_PRECOMPILE=OFF \
    -DDELTALEAF_UNITY="$in_units" >/dev/null
  if [[ -z ${BUILD_DIR:-} && $in_units == ON ]]; then replace_files_with_units; fi
  check clang-tidy tidy_all
}

lint_shell() {
  select_files '\.sh$|^\.ci/run$' || return 0
  check shellcheck shellcheck --external-sources --source-path=SCRIPTDIR:. "${files[@]}"
}

install_python_tools() {
  [[ $(cat "$VENV/installed" 2>/dev/null) != "${PYTHON_TOOLS[*]}" ]] || return 0
  echo "Installing with pip, under build/: ${PYTHON_TOOLS[*]}" >&2
  python3 -m venv --clear "$VENV"
  "$VENV/bin/python" -m pip install --quiet --disable-pip-version-check "${PYTHON_TOOLS[@]}"
  echo "${PYTHON_TOOLS[*]}" >"$VENV/installed"
}

lint_python() {
  select_files '\.pyi?$' || return 0
  install_python_tools
  local ruff=("$VENV/bin/python" -m ruff --quiet)
  if ((fix)); then
    "${ruff[@]}" check --select I --fix "${files[@]}"
    "${ruff[@]}" format "${files[@]}"
  fi
  check "ruff format" "${ruff[@]}" format --diff "${files[@]}"
  check "ruff check" "${ruff[@]}" check "${files[@]}"

  mapfile -t files < <(printf '%s\n' "${files[@]}" | grep -vE '(^|/)tests/')
  ((${#files[@]} > 0)) || return 0
  check mypy "$VENV/bin/python" -m mypy --no-error-summary "${files[@]}"
}

paths=()
for argument in "$@"; do
  case $argument in
    -h | --help) usage && exit ;;
    --fix) fix=1 ;;
    -*) echo "Unknown option: $argument" >&2 && exit 2 ;;
    *)
      path=$(realpath --canonicalize-existing --relative-to="$root" "$argument") || exit 2
      [[ $path == . ]] || paths+=("$path")
      ;;
  esac
done
if [[ -n ${BUILD_DIR:-} ]]; then BUILD_DIR=$(realpath "$BUILD_DIR"); fi
cd "$root"
in_units=OFF
if ((${#paths[@]} == 0)); then
  paths=(.ci bench bindings emulator examples include scripts src tests)
  in_units=ON
fi

install_packages "${LINT_PACKAGES[@]}"
lint_shell
lint_python
lint_cpp
if ((${#failed[@]} > 0)); then
  printf 'Failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
echo "No findings."
