name: zurdo
description: Validates a repository's PRDs, and judges a pull request by their checks, the old tests and the gates
branding:
  icon: check-circle
  color: green

inputs:
  prds:
    description: The folder that holds the PRDs, or one PRD. Leave it empty to apply the repository's gates alone.
    default: prds
  check:
    description: The PRDs to check, one on a line. By default, those under `prds` that the branch adds or changes.
  base:
    description: The branch or commit to compare with. By default, the one that the pull request goes into.
  accept-label:
    description: The label with which a maintainer accepts a pull request's doubts.
    default: accept-doubts
  version:
    description: The release of zurdo, such as 0.1.0. By default, the version of this action.
  sha256:
    description: The SHA-256 that the tarball must have. By default, the one that the release states.
  download-url:
    description: The URL of the folder that has the release's files. By default, the release on GitHub.
  token:
    description: The token with which to ask whether the person who added the label is a maintainer.
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`green`, `doubt`, `red`, or `error` if the branch could not be judged."
    value: ${{ steps.judge.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Install zurdo
      shell: bash
      run: '"$GITHUB_ACTION_PATH/runtime/action/install.sh"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        DOWNLOAD_URL: ${{ inputs.download-url }}
    # A step of its own, so that the branch's code never has the token in its environment.
    - name: Look for the label
      id: label
      shell: bash
      run: '"$GITHUB_ACTION_PATH/runtime/action/label.sh"'
      env:
        LABEL: ${{ inputs.accept-label }}
        TOKEN: ${{ inputs.token }}
    - name: Judge the branch
      id: judge
      shell: bash
      run: '"$GITHUB_ACTION_PATH/runtime/action/judge.sh"'
      env:
        ZURDO_ACTION_PRDS: ${{ inputs.prds }}
        ZURDO_ACTION_CHECK: ${{ inputs.check }}
        ZURDO_ACTION_BASE: ${{ inputs.base }}
        ZURDO_ACTION_ACCEPTED: ${{ steps.label.outputs.accepted }}
        ZURDO_ACTION_REMARK: ${{ steps.label.outputs.remark }}
