#!/usr/bin/env bash
# Decide whether a maintainer has accepted the doubts of this very commit.
#
# Outputs: `accepted`, and a `remark` to show if there is a doubt.
set -euo pipefail
# shellcheck source=runtime/action/common.sh
. "$(dirname "$0")/common.sh"

decide() {
  echo "accepted=$1" >>"$GITHUB_OUTPUT"
  echo "remark=$2" >>"$GITHUB_OUTPUT"
  exit 0
}

if [[ -z $(event .pull_request.number) ]]; then
  decide false "Doubts can be accepted only on a pull request."
fi

# A label stays on a pull request through later pushes. Only the event of adding it says which commit was meant.
if [[ $(event .action) != labeled || $(event .label.name) != "$LABEL" ]]; then
  if event '.pull_request.labels[]?.name' | grep -xF -- "$LABEL" >/dev/null; then
    decide false "The label \`$LABEL\` may be older than this commit. To accept these doubts, remove it and add it again."
  fi
  decide false "Read the doubts above. To accept them, a maintainer adds the label \`$LABEL\` to the pull request."
fi

# People who may only triage can add labels too.
person=$(event .sender.login)
url=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/collaborators/$(event '(.sender.login | @uri)')/permission
if ! answer=$(curl --fail --silent --show-error --retry 3 --max-time 60 --header @- "$url" <<<"Authorization: Bearer $TOKEN"); then
  decide false "GitHub did not say whether $person is a maintainer. Check the input \`token\`, and run the job again."
fi
case $(jq --raw-output .permission <<<"$answer") in
admin | write) decide true "$person accepted these doubts with the label \`$LABEL\`." ;;
*) decide false "$person added \`$LABEL\`, but may not push to this repository. A maintainer must remove it and add it again." ;;
esac
