- id: ssalog
  name: ssalog check
  description: Runs ssalog's checks on the Yak, JavaScript and TypeScript files that are being committed.
  # pre-commit names each file, also those that are excluded, vendored or generated.
  entry: ssalog check --named-only --force-exclude
  language: rust
  files: '(?i)\.(yak|[cm]?[jt]s|[jt]sx|vue|svelte|astro|html?)$'
  # Files that import one another are analysed together, and ssalog uses every core itself.
  require_serial: true

- id: ssalog-new
  name: ssalog check --since HEAD
  description: Reports the findings that the commit brings, in whichever file they land.
  entry: ssalog check --since HEAD
  language: rust
  # An edit, a deletion or a setting can each bring a finding in a file that has not changed.
  always_run: true
  pass_filenames: false
