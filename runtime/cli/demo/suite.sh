#!/bin/sh
# Stands in for pytest, jest or `cargo test`: runs each test, and reports it in JUnit XML.
echo "<testsuite>"
for test in tests/*.sh; do
    [ -e "$test" ] || continue
    echo "<testcase classname='$test' name='$(basename "$test" .sh)'>"
    sh "$test" || echo "<failure message='expected Hello, world! but got $(sh greet.sh)'/>"
    echo "</testcase>"
done
echo "</testsuite>"
