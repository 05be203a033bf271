#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
Usage: bindings/java/test.sh [--fix] [BUILD]

Builds the Java and Kafka Streams jars, and runs their tests, among them one with a broker. It runs
the manual's samples from copies of the jars, outside the checkout. Then it checks
the Java with google-java-format and Checkstyle, and the C++ with clang-tidy.
BUILD is a finished release build of this checkout, such as build/release. Its library is then
linked, and not compiled again. --fix only formats the Java.
It installs what is missing: Debian packages with apt, and Java ones with Maven.
END
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/llvm.sh"

readonly JAVA=$root/bindings/java
readonly KAFKA=$root/bindings/kafka-streams
readonly LINT_CLASSPATH=$root/build/java/lint-classpath
# Short runs spend more on the optimizing compiler than they gain from it.
readonly QUICK=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
mapfile -t sources < <(find "$JAVA" "$KAFKA" -path '*/src/*' -name '*.java' -not -path '*/target/*')

maven() { MAVEN_OPTS="${QUICK[*]} ${MAVEN_OPTS:-}" mvn --batch-mode --no-transfer-progress "$@"; }

install_tools() {
  choose_llvm_version
  install_packages "${BUILD_PACKAGES[@]}" "clang-tidy-$LLVM_VERSION"
  command -v javac >/dev/null || install_packages default-jdk-headless
  command -v mvn >/dev/null || install_packages maven
  maven --quiet --file "$JAVA/lint" dependency:build-classpath -Dmdep.outputFile="$LINT_CLASSPATH"
}

build_and_test() {
  maven --file "$KAFKA" -Ddeltaleaf.builtIn="$built_in" package
}

# Makes one program of a page's samples, and runs it in an empty folder.
run_samples() {
  local page=$1 classpath=$2 samples
  # shellcheck disable=SC2016  # The backquotes are Markdown's.
  samples=$(sed -n '/^```java$/,/^```$/{/^```/!p}' "$root/docs/$page.md")
  mkdir "$page"
  {
    grep '^import ' <<<"$samples"
    echo 'class Samples { public static void main(String[] arguments) throws Exception {'
    grep -v '^import ' <<<"$samples"
    echo '}}'
  } >"$page/Samples.java"
  (cd "$page" && java "${QUICK[@]}" -enableassertions -classpath "$classpath" Samples.java)
}

run_manual() {
  local jars
  jars=$(cat "$KAFKA/example/target/classpath")
  mkdir jars
  tr ':' '\n' <<<"$jars" | grep "^$root/" | xargs -d '\n' cp --target-directory=jars
  run_samples java "$(echo "$PWD"/jars/deltaleaf-[0-9]*.jar)"
  jars=$(tr ':' '\n' <<<"$jars" | grep -v "^$root/" | paste -sd:)
  run_samples kafka-streams "$PWD/jars/*:$KAFKA/example/target/classes:$jars"
}

format() {
  local package exports=()
  for package in api code file parser tree util; do
    exports+=("--add-exports=jdk.compiler/com.sun.tools.javac.$package=ALL-UNNAMED")
  done
  java "${QUICK[@]}" "${exports[@]}" -classpath "$(cat "$LINT_CLASSPATH")" \
    com.google.googlejavaformat.java.Main "$@" "${sources[@]}"
}

fix_format() { format --replace; }

check_java() {
  if ! format --dry-run --set-exit-if-changed; then
    echo "These files are not formatted. Run bindings/java/test.sh --fix." >&2
    return 1
  fi
  java "${QUICK[@]}" -classpath "$(cat "$LINT_CLASSPATH")" com.puppycrawl.tools.checkstyle.Main \
    -c "$JAVA/lint/checkstyle.xml" "${sources[@]}"
}

check_cpp() {
  "$(llvm_tool clang-tidy)" --quiet -p "$JAVA/target/cmake" --config-file="$root/.clang-tidy" \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-UNDEBUG \
    "$JAVA"/target/cmake/CMakeFiles/deltaleaf_jni.dir/Unity/*.cxx
}

steps=(install_tools build_and_test run_manual check_java check_cpp)
case ${1:-} in
  -h | --help) usage && exit ;;
  --fix) steps=(install_tools fix_format) ;;
  -*) echo "Unknown option: $1" >&2 && exit 2 ;;
  "") built_in="" ;;
  *) built_in=$(realpath --canonicalize-existing "$1") ;;
esac

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
for step in "${steps[@]}"; do
  start=$SECONDS
  "$step"
  echo "$step: done in $((SECONDS - start)) s"
done
