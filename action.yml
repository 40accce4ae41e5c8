name: Contract Guardian
description: Fail a pull request whose change to an OpenAPI document breaks the API's consumers.

inputs:
  document:
    description: The OpenAPI document, as a path from the top of the workspace.
    required: true
  command:
    description: "`check` judges a change to the document. `verify` judges the consumers against it."
    default: check
  base:
    description: >-
      The document as it was: a file, or REVISION:PATH. By default it is the same path in the commit
      that the pull request is merged into, or in the commit before the push.
    default: ""
  consumers:
    description: Pact files, declarations or folders of them, one to a line.
    default: ""
  fail-on:
    description: What fails the step, as `breaking`, `depends` or `consumers`.
    default: breaking
  accept:
    description: The file of accepted findings.
    default: ""
  allow-sunset:
    description: If `true`, a deprecated operation may be removed from its sunset date on.
    default: "false"

outputs:
  passes:
    description: "`true` or `false`. It is empty if nothing could be judged."
    value: ${{ steps.judge.outputs.passes }}
  reports:
    description: The folder that holds report.md, report.json and junit.xml.
    value: ${{ steps.judge.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        update-environment: false

    # The package's other dependencies serve the environment, and take minutes to install.
    - name: Install the checker
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv="$RUNNER_TEMP/contract-guardian"
        "$PYTHON" -m venv "$venv"
        "$venv/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/server/requirements.txt" \
          jsonschema-rs msgspec pydantic pyyaml typer
        "$venv/bin/pip" install --quiet --no-deps "$GITHUB_ACTION_PATH"

    # Inputs arrive as variables, so that none of them is ever read as shell code.
    - id: judge
      name: Judge the change
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        DOCUMENT: ${{ inputs.document }}
        BASE: ${{ inputs.base }}
        CONSUMERS: ${{ inputs.consumers }}
        FAIL_ON: ${{ inputs.fail-on }}
        ACCEPT: ${{ inputs.accept }}
        ALLOW_SUNSET: ${{ inputs.allow-sunset }}
        EARLIER: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: |
        refuse() { echo "::error::$1"; exit 2; }

        reports=$(mktemp -d "$RUNNER_TEMP/contract-guardian-reports.XXXXXX")
        options=(--format github --write "markdown=$reports/report.md")
        options+=(--write "json=$reports/report.json" --write "junit=$reports/junit.xml")
        [ -z "$ACCEPT" ] || options+=("--accept=$ACCEPT")
        while read -r path; do
          [ -z "$path" ] || options+=("--consumers=$path")
        done <<< "$CONSUMERS"

        case "$COMMAND" in
          check)
            if [ -z "$BASE" ]; then
              # A pull request is checked out as a merge. Its first parent is the target branch as
              # it is now, which the event's commit may lag behind.
              if [ "$GITHUB_EVENT_NAME" = pull_request ] && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
                EARLIER=$(git cat-file commit HEAD | awk '/^parent / && !seen++ { print $2 }')
              fi
              [ -n "${EARLIER//0/}" ] || refuse "This event has no earlier commit. Set the input 'base'."
              git cat-file -e "$EARLIER" 2> /dev/null ||
                git fetch --quiet --no-tags --depth=1 origin "$EARLIER" ||
                refuse "The commit $EARLIER cannot be fetched. Check out with fetch-depth: 0."
              BASE="$EARLIER:./$DOCUMENT"
            fi
            options+=("--fail-on=$FAIL_ON")
            [ "$ALLOW_SUNSET" != true ] || options+=(--allow-sunset)
            options+=(-- "$BASE" "$DOCUMENT") ;;
          verify)
            [ "$FAIL_ON" != depends ] || options+=(--strict)
            options+=(-- "$DOCUMENT") ;;
          *) refuse "The input 'command' is check or verify." ;;
        esac

        status=0
        "$RUNNER_TEMP/contract-guardian/bin/contract-guardian" "$COMMAND" "${options[@]}" || status=$?
        if [ "$status" -le 1 ]; then
          cat "$reports/report.md" >> "$GITHUB_STEP_SUMMARY"
          echo "passes=$([ "$status" = 0 ] && echo true || echo false)" >> "$GITHUB_OUTPUT"
          echo "reports=$reports" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"
