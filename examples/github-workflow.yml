# Fails a pull request that brings new findings, and uploads all those of main to GitHub code scanning.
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
      # A pull request is checked out as a merge, whose first parent is the branch that it is for.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2

      - uses: actions/cache@v4
        with:
          path: ~/.cache/ssalog
          key: ssalog-${{ vars.SSALOG_COMMIT }}-${{ github.sha }}
          restore-keys: ssalog-${{ vars.SSALOG_COMMIT }}-

      - name: Install ssalog
        env:
          REPOSITORY: ${{ vars.SSALOG_REPOSITORY }}
          COMMIT: ${{ vars.SSALOG_COMMIT }}
        run: cargo install --locked --git "$REPOSITORY" --rev "$COMMIT" ssalog

      - name: Check the pull request
        if: github.event_name == 'pull_request'
        run: ssalog check --since HEAD^ --format github

      # Exit code 1 means findings. Any other failure ends the job here, since part of a
      # report would close alerts that are still open.
      - name: Check main
        if: github.event_name == 'push'
        run: ssalog check --format sarif >ssalog.sarif || test $? -eq 1

      - uses: github/codeql-action/upload-sarif@v4
        if: github.event_name == 'push'
        with:
          sarif_file: ssalog.sarif
          category: ssalog
