#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: bindings/kafka-streams/run.sh example
       bindings/kafka-streams/run.sh benchmark [--help | OPTION...]

Builds the jars, and runs the program with a broker of its own on the loopback address.
It installs what is missing: Debian packages with apt, and Java ones with Maven. BUILD may name a
finished release build of this checkout, whose library is then linked, and not compiled again.
END
}

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
source "$here/../../scripts/lib/packages.sh"

case ${1:-} in
  example) main=deltaleaf.kafka.example.Example ;;
  benchmark) main=deltaleaf.kafka.benchmark.Benchmark ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
esac

install_packages g++ cmake ninja-build pkg-config liburing-dev libxxhash-dev libzstd-dev liblz4-dev
command -v javac >/dev/null || install_packages default-jdk-headless
command -v mvn >/dev/null || install_packages maven
built_in=${BUILD:+$(realpath --canonicalize-existing "$BUILD")}
echo "Building the jars. The first time, that takes a few minutes." >&2
mvn --batch-mode --quiet --file "$here" -Dmaven.test.skip -Ddeltaleaf.builtIn="$built_in" package >&2

target=$here/example/target
exec java -Xmx1g -classpath "$target/classes:$(cat "$target/classpath")" "$main" "${@:2}"
