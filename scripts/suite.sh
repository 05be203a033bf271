#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: scripts/suite.sh [OPTIONS] [EXPERIMENT...] [-- FLAGS OF deltaleaf-bench run...]
       scripts/suite.sh [--bench FILE | --rocksdb WHICH] --targets [ARGUMENTS OF targets.py...]

Installs what is missing, builds the bench, runs the experiments of bench/jobs/, and writes the
report. Run it again to go on after an interruption: finished jobs are kept.

  --full           the full sizes, which take hours, in place of the quick ones
  --list           name the experiments
  --output DIR     for results and the report (default: results/quick, or results/full)
  --fresh          run the experiments anew, dropping their results
  --device DIR     where the jobs that measure speed keep their files (default: /var/tmp)
  --bench FILE     use this deltaleaf-bench, and build nothing
  --rocksdb WHICH  build against the RocksDB in this prefix; `current` fetches conda-forge's
                   with micromamba
  --targets        measure the performance targets instead; see scripts/targets.py --help

DELTALEAF_NO_INSTALL=1 installs no packages. The exit status is 1 if an engine returned wrong data,
and 2 if another job failed.
END
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/build_bench.sh"
source "$root/scripts/lib/rocksdb.sh"

die() {
  echo "suite.sh: $*" >&2
  exit 2
}

size=quick output='' device=/var/tmp bench='' rocksdb='' fresh=false targets=false
experiments=() passed_on=() failed=() status=0

all_experiments() { basename --suffix=.job "$root/bench/jobs/$size"/*.job; }

parse_arguments() {
  while (($# > 0)); do
    case $1 in
      --output=* | --device=* | --bench=* | --rocksdb=*)
        set -- "${1%%=*}" "${1#*=}" "${@:2}"
        continue
        ;;
      --output | --device | --bench | --rocksdb)
        [[ -n ${2:-} ]] || die "$1 needs a value"
        printf -v "${1#--}" %s "$2"
        shift
        ;;
      --full) size=full ;;
      --fresh) fresh=true ;;
      --list) all_experiments && exit ;;
      -h | --help) usage && exit ;;
      --targets) targets=true passed_on=("${@:2}") && return ;;
      --) passed_on=("${@:2}") && return ;;
      -*) die "unknown option $1; the bench's flags go after --" ;;
      *) experiments+=("$1") ;;
    esac
    shift
  done
}

check_arguments() {
  local name
  for name in "${experiments[@]}"; do
    [[ $name != */* && -f $root/bench/jobs/$size/$name.job ]] ||
      die "there is no experiment '$name'; choose from: $(all_experiments | xargs)"
  done
  if $targets && { [[ -n $output || $size == full ]] || $fresh || ((${#experiments[@]} > 0)); }; then
    die "only --bench, --rocksdb and --device may come before --targets"
  fi
  [[ -d $device && -w $device ]] || die "--device: $device is not a folder that you can write to"
  [[ -z $bench || (-f $bench && -x $bench) ]] || die "--bench: $bench is not a program"
  [[ -z $bench || -z $rocksdb ]] || die "--bench builds nothing, so it cannot go with --rocksdb"
  [[ -z $rocksdb || $rocksdb == current || -d $rocksdb ]] || die "--rocksdb: no folder $rocksdb"
}

provide_bench() {
  if [[ $rocksdb == current ]]; then
    rocksdb=$root/build/conda-rocksdb
    fetch_rocksdb "$rocksdb"
  fi
  if [[ -n $rocksdb ]]; then
    build_bench_with_rocksdb "$root" "$(realpath -- "$rocksdb")"
  elif [[ -z $bench ]]; then
    build_bench "$root"
  fi
  bench=$(realpath -- "$bench")
}

# The system's own Python comes first, since it sees the modules that apt installs.
find_python() {
  local python
  for python in /usr/bin/python3 python3; do
    if "$python" -c 'import matplotlib' 2>/dev/null; then echo "$python" && return; fi
  done
  die "the report needs Python 3 with matplotlib"
}

# It is kept with the results, since another day's index would make every job a new one.
package_index() {
  local file=$output/debian-packages.txt
  if [[ ! -s $file ]]; then
    mkdir -p "$output"
    apt-cache dumpavail >"$file" || rm -f "$file"
  fi
  [[ -s $file ]] ||
    die "real-text needs Debian's package index: run apt-get update, or add: -- --values FILE"
  echo "$file"
}

# Jobs that measure speed say `device = .`, so the bench runs in the device's folder.
run_bench() {
  local sample=()
  [[ $1 != real-text || " ${passed_on[*]}" =~ \ --values[\ =] ]] || sample=(--values "$(package_index)")
  (cd -- "$device" &&
    "$bench" run "$root/bench/jobs/$size/$1.job" "${sample[@]}" "${passed_on[@]}" "${@:2}")
}

run_experiment() {
  local name=$1 result=$output/$1.json code=0 start=$SECONDS
  if [[ -e $result && $bench -nt $result ]]; then
    echo "Keeping results that are older than the bench. --fresh would drop them." >&2
  fi
  run_bench "$name" --output "$result" --resume || code=$?
  echo "$name took $((SECONDS - start)) s" >&2
  ((code == 0)) || failed+=("$name")
  ((code == 0 || status == 1)) || status=$((code == 1 ? 1 : 2))
}

run_suite() {
  local name number=0
  ((${#experiments[@]} > 0)) || mapfile -t experiments < <(all_experiments)
  output=$(realpath --canonicalize-missing -- "${output:-$root/results/$size}")
  for name in "${experiments[@]}"; do run_bench "$name" --dry-run >/dev/null; done
  mkdir -p "$output"
  if $fresh; then
    for name in "${experiments[@]}"; do rm -f "$output/$name.json"; done
  fi
  trap 'echo "Interrupted. Run it again, without --fresh, to go on." >&2; exit 130' INT TERM
  for name in "${experiments[@]}"; do
    printf '\n== %s (%d of %d)\n' "$name" $((++number)) ${#experiments[@]}
    run_experiment "$name"
  done
}

parse_arguments "$@"
check_arguments
if $targets; then
  install_packages python3 fio
  provide_bench
  exec python3 "$root/scripts/targets.py" --bench "$bench" --device "$device" "${passed_on[@]}"
fi
install_packages python3 python3-matplotlib
python=$(find_python)
provide_bench
run_suite
"$python" "$root/scripts/report.py" "$output" --output "$output/report"
((${#failed[@]} == 0)) || echo "Jobs failed in: ${failed[*]}. Running again retries them." >&2
exit "$status"
