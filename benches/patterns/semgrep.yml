# The twenty rules of rules.dl, for Semgrep.
rules:
  - id: deep-copy
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'JSON.parse(JSON.stringify($X))'
  - id: dynamic-regex
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    patterns:
      - pattern: 'new RegExp($SOURCE, ...)'
      - pattern-not: 'new RegExp("...", ...)'
  - id: no-radix
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'parseInt($X)'
  - id: inner-html
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: '$X.innerHTML = $Y'
  - id: blocking-read
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'fs.readFileSync(...)'
  - id: md5
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'crypto.createHash("md5")'
  - id: random-index
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'Math.floor(Math.random() * $N)'
  - id: index-of
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: '$X.indexOf($Y) !== -1'
  - id: one-of-two
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: '[$A, $B].includes($X)'
  - id: last-element
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: '$LIST[$LIST.length - 1]'
  - id: setting-default
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'process.env.$NAME || $X'
  - id: typeof-undefined
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'typeof $X === "undefined"'
  - id: error-sent
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: '$R.status(500).json({error: $E.message, ...})'
  - id: fetch-delete
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'fetch($URL, {method: "DELETE", ...})'
  - id: all-at-once
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'await Promise.all($LIST.map($F))'
  - id: blank-target
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    patterns:
      - pattern: '<a target="_blank" />'
      - pattern-not: '<a rel={$X} />'
  - id: raw-markup
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: '<$TAG dangerouslySetInnerHTML={$X} />'
  - id: bearer
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: '`Bearer ${$X}`'
  - id: beside-module
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'path.join(__dirname, ...)'
  - id: empty-object
    message: it matches
    severity: INFO
    languages: [javascript, typescript]
    pattern: 'Object.keys($X).length === 0'
