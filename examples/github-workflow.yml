# Uploads ssalog's findings to GitHub code scanning, and fails if there are any.
# Copy it to .github/workflows/, and set the variables SSALOG_REPOSITORY and SSALOG_COMMIT to the ssalog to use.
name: ssalog

on:
  push:
    branches: [main]
  pull_request:

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      - name: Install ssalog
        env:
          REPOSITORY: ${{ vars.SSALOG_REPOSITORY }}
          COMMIT: ${{ vars.SSALOG_COMMIT }}
        run: cargo install --locked --git "$REPOSITORY" --rev "$COMMIT" ssalog

      # Exit code 1 means findings. Any other failure ends the job here, since part of a
      # report would close alerts that are still open.
      - name: Check
        id: check
        run: |
          status=0
          ssalog check . --format sarif >ssalog.sarif || status=$?
          echo "status=$status" >>"$GITHUB_OUTPUT"
          test "$status" -le 1

      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ssalog.sarif
          category: ssalog

      - name: Fail on findings
        if: steps.check.outputs.status != '0'
        run: exit 1
