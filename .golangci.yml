version: "2"
run:
  build-tags: [interop, slow]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  settings:
    misspell:
      ignore-rules: [mosquitto]
    staticcheck:
      dot-import-whitelist: [readback/internal/lab/rig/rigtest]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
