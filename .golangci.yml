version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - intrange
    - lll
    - misspell
    - nilnil
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    lll:
      line-length: 100
      tab-width: 1
    revive:
      rules:
        - name: exported
          arguments: [checkPrivateReceivers, disableStutteringCheck]
        - name: package-comments
        - name: error-return
        - name: error-strings
        - name: file-length-limit
          arguments: [{max: 450}]
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
