# shellcheck shell=bash
# These scripts also run under the bash 3.2 of macOS.

# Prints an annotation. The first argument is `error`, `warning` or `notice`.
annotate() {
  local text=${2//%/%25}
  text=${text//$'\r'/%0D}
  echo "::$1 title=zurdo::${text//$'\n'/%0A}"
}

summarize() {
  printf '%s\n\n' "$1" >>"$GITHUB_STEP_SUMMARY"
}

fail() {
  annotate error "$1"
  summarize "✗ $1"
  exit 1
}

# Prints the value of a jq filter on the event that started the workflow, or nothing.
event() {
  jq --raw-output "$1 // empty" "$GITHUB_EVENT_PATH"
}
