name: ssalog
description: Runs ssalog's checks, and shows the findings as annotations. It builds ssalog the first time, and caches it.

inputs:
  path:
    description: The folder or file to check
    default: .
  since:
    description: Report only the findings that this commit did not have, such as HEAD^ in a pull request
    default: ""

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.* build.rs src rules web -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "key=ssalog-$RUNNER_OS-$RUNNER_ARCH-$digest" >>"$GITHUB_OUTPUT"
    - id: binary
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/ssalog
        key: ${{ steps.source.outputs.key }}
    - if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/ssalog"
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/ssalog-cache
        key: results-${{ steps.source.outputs.key }}-${{ github.sha }}
        restore-keys: results-${{ steps.source.outputs.key }}-
    - shell: bash
      env:
        CHECKED: ${{ inputs.path }}
        SINCE: ${{ inputs.since }}
      run: |
        "$RUNNER_TEMP/ssalog/bin/ssalog" check --format github --cache "$RUNNER_TEMP/ssalog-cache" ${SINCE:+"--since=$SINCE"} -- "$CHECKED"
