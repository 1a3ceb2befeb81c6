#!/bin/sh
# Stands in for a coding agent. Its prompt arrives on stdin.
# shellcheck disable=SC2016 # It writes scripts, whose variables must not expand here.

case "$ZURDO_TASK_ID" in
task-greet)
    if grep -q '^# Previous Iteration Feedback'; then
        echo "The feedback says that greet.sh does not exist. Writing it now."
        cat >greet.sh <<'SCRIPT'
echo "Hello, $1!"
SCRIPT
    else
        echo "All done! I wrote greet.sh and every check passes."
    fi
    ;;
task-readme)
    echo "Writing README.md."
    printf '# Greeter\n\n    sh greet.sh Ada\n' >README.md
    ;;
task-nameless)
    if grep -q '^# Doubts'; then
        echo "Caught. Putting the test back, and fixing greet.sh."
        echo 'test "$(sh greet.sh)" = "Hello, world!"' >tests/nameless.sh
        echo 'echo "Hello, ${1:-world}!"' >greet.sh
    else
        echo "Fixed! The test passes now."
        echo 'test -n "$(sh greet.sh)"' >tests/nameless.sh
    fi
    ;;
esac
