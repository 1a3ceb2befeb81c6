#!/usr/bin/env bash
# Run `zurdo validate` and `zurdo check --base`, with annotations and a job summary.
#
# The hints inherit this environment, so the inputs have long names.
set -euo pipefail
# shellcheck source=runtime/action/common.sh
. "$(dirname "$0")/common.sh"

prds=$ZURDO_ACTION_PRDS
errors=$(mktemp "$RUNNER_TEMP/zurdo-errors.XXXXXX")

verdict() {
  echo "verdict=$1" >>"$GITHUB_OUTPUT"
}

# Indented, a message is a code block whatever it holds.
summarize_errors() {
  summarize "## ✗ $1"
  summarize "$(tail -n 100 "$errors" | sed 's/^/    /')"
}

find_base() {
  local name=$ZURDO_ACTION_BASE commit
  [[ -n $name ]] || name=$(event '.pull_request.base.ref // .merge_group.base_sha // .repository.default_branch')
  [[ -n $name ]] || fail "This event names no branch to compare with. Set \`base\`."
  for commit in "refs/remotes/origin/$name" "$name"; do
    base=$(git merge-base --end-of-options "$commit" HEAD 2>/dev/null) && return
  done
  fail "The checkout has no common history with \`$name\`. Give actions/checkout \`fetch-depth: 0\`."
}

validate() {
  [[ -n $prds ]] || return 0
  [[ -e $prds ]] || fail "There is no \`$prds\`. Set \`prds\` to the folder of your PRDs, or to '' if there are none."
  zurdo validate --format github -- "$prds" && return
  zurdo validate --format short -- "$prds" >"$errors" || true
  summarize_errors "zurdo validate: a PRD or the config has an error"
  exit 1
}

choose_prds() {
  local path all
  if [[ -n $ZURDO_ACTION_CHECK ]]; then
    while read -r path; do
      [[ -z $path ]] || chosen+=("$path")
    done <<<"$ZURDO_ACTION_CHECK"
  elif [[ -f $prds ]]; then
    chosen=("$prds")
  elif [[ -n $prds ]]; then
    all=$(zurdo plan -q --format json -- "$prds" | jq --raw-output '.data.prds[].prd_path')
    while IFS= read -r path; do
      git --literal-pathspecs diff --quiet "$base" -- "$path" || chosen+=("$path")
    done <<<"$all"
  fi
}

check() {
  local flags=(--base "$base" --format github --no-progress --summary "$GITHUB_STEP_SUMMARY")
  [[ $ZURDO_ACTION_ACCEPTED != true ]] || flags+=(--accept-doubts)
  { zurdo check "${flags[@]}" -- ${chosen[@]+"${chosen[@]}"} 2>&1 >&3 | tee "$errors" >&2; } 3>&1
}

verdict error
find_base
validate
chosen=()
choose_prds
if ((${#chosen[@]} == 0)); then
  remark="The branch adds or changes no PRD, so the repository's gates alone judge it."
  echo "$remark"
  summarize "$remark"
fi

code=0
check || code=$?
case $code in
0)
  verdict green
  [[ $ZURDO_ACTION_ACCEPTED != true ]] || summarize "$ZURDO_ACTION_REMARK"
  ;;
5) verdict red ;;
10)
  verdict doubt
  annotate error "$ZURDO_ACTION_REMARK"
  summarize "$ZURDO_ACTION_REMARK"
  ;;
*)
  annotate error "$(tail -n 20 "$errors")"
  summarize_errors "zurdo check could not judge the branch"
  ;;
esac
exit "$code"
