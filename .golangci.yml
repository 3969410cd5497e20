version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [errorlint, nolintlint, predeclared, revive, unconvert, unparam, wastedassign]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
        - name: error-return
        - name: var-naming
        - name: unreachable-code
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fakecluster/fakecluster]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
