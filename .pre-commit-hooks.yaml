- id: ssalog
  name: ssalog check
  description: Runs ssalog's checks on the Yak, JavaScript and TypeScript files that are being committed.
  entry: ssalog check --named-only
  language: rust
  files: '(?i)\.(yak|[cm]?[jt]s|[jt]sx)$'
  # Files that import one another are analysed together, and ssalog uses every core itself.
  require_serial: true
