# shellcheck shell=bash
# Installs Debian packages for the scripts. Source it, then call:
#   install_packages "${BUILD_PACKAGES[@]}" fio
# With DELTALEAF_NO_INSTALL=1, or where there is no apt, it only lists what is needed.

# shellcheck disable=SC2034  # The lists are for the scripts that source this file.
{
  # The libraries and the deltaleaf and deltaleaf-emu programs.
  BUILD_PACKAGES=(g++ cmake ninja-build pkg-config ccache liburing-dev libxxhash-dev libzstd-dev
    liblz4-dev zlib1g-dev libfuse3-dev fuse3 libcli11-dev nlohmann-json3-dev libcsv-dev)
  # deltaleaf-bench and its peers.
  BENCH_PACKAGES=(libinih-dev libnvme-dev librocksdb-dev libwiredtiger-dev liblmdb-dev
    libbenchmark-dev)
  # The default presets build the tests too.
  GTEST_PACKAGES=(libgtest-dev libgmock-dev)
}

# Runs a command as root, through sudo if need be.
as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "This needs root, and there is no sudo: $*" >&2
    return 1
  fi
}

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

update_package_lists() {
  [[ -z ${package_lists_updated:-} ]] || return 0
  package_lists_updated=1
  # One unreachable source fails the update, though the others may hold all that is needed.
  apt_get update >&2 || true
}

package_is_installed() {
  [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

# Installs those of the named packages that are missing, and says which.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Going on, and assuming the equivalents of Debian's: $*" >&2
    return 0
  fi

  local package missing=()
  for package in "$@"; do
    package_is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if [[ ${DELTALEAF_NO_INSTALL:-0} == 1 ]]; then
    echo "Going on without these packages: ${missing[*]}" >&2
    return 0
  fi

  echo "Installing with apt: ${missing[*]}" >&2
  update_package_lists
  if ! apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null; then
    echo "Could not install: ${missing[*]}" >&2
    echo "Install them or their equivalents, then run again with DELTALEAF_NO_INSTALL=1." >&2
    return 1
  fi
}
