#!/bin/sh
# Runs Maven or Gradle, and adds to their reports what they leave out.
#
# usage: jvm.sh REPORT_FOLDER TEST_SOURCE_FOLDER COMMAND [ARG]...
#
# If the tests do not compile or their JVM dies, each test file with no report is reported as
# failed. If there are no tests, the report is empty.
# zurdo writes this file again before each use, so edits to it are lost.

reports=$1
sources=$2
shift 2
log=$(mktemp)
trap 'rm -f "$log"' EXIT
rm -f "$reports"/TEST-*.xml

"$@" >"$log" 2>&1
status=$?
cat "$log"

escaped() {
  tr -d '\000-\010\013-\037' | sed 's/&/\&amp;/g; s/</\&lt;/g; s/"/\&quot;/g'
}

has_report() {
  name=$(basename "$1")
  for report in "$reports"/TEST-*[.-]"${name%.*}".xml "$reports/TEST-${name%.*}.xml"; do
    [ -f "$report" ] && return
  done
  return 1
}

broken='COMPILATION ERROR|Compilation (failed|error|failure)|forked VM terminated'
broken="$broken|Test Executor [0-9]+' finished with non-zero|Test process encountered an unexpected"
if grep -Eq "$broken" "$log"; then
  message=$({ grep -E '\.(java|kt):' "$log" || grep -E "$broken" "$log"; } | head -n 1 | escaped)
  output=$(grep -E -A 20 "\.(java|kt):|$broken" "$log" | head -n 30 | escaped)
elif [ "$status" != 0 ]; then
  # An empty report in the place of JaCoCo's would pass its error off as untested code.
  grep -Eq "goal org\.jacoco:[^ ]*:report |failed for task '[^']*jacocoTestReport'" "$log" && exit 1
  ls "$reports"/TEST-*.xml >/dev/null 2>&1
  exit
fi

mkdir -p "$reports"
{
  echo '<testsuite>'
  [ -z "$message" ] || grep -rlE '@\w*Test|TestCase|Spec' "$sources" | while read -r file; do
    has_report "$file" && continue
    printf '<testcase classname="%s" name="">' "$(printf %s "$PWD/$file" | escaped)"
    printf '<failure type="load" message="%s">%s</failure></testcase>\n' "$message" "$output"
  done
  echo '</testsuite>'
} >"$reports/TEST-zurdo.xml"
