#!/bin/sh
# A shell script, since it can replace itself with zurdo. Under a Node parent, a signal would reach
# zurdo twice or not at all, and a second Ctrl-C ends the agent's call.
locate='require(path.join(fs.realpathSync(process.argv[1]), "../locate.cjs"))'
binary=$(node --input-type=commonjs --eval "$locate" "$0" </dev/null) || exit
exec "$binary" "$@"
