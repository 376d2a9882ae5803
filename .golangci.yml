version: "2"

run:
  build-tags: [act, browsers, containers, dist, guest, manual, matrix]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - lll
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # The defaults, less De Morgan's law: !(a && b) often says best what is meant.
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1001]
  exclusions:
    # Unchecked errors of Close, Remove and printing.
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
