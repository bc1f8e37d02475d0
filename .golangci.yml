version: "2"
run:
  build-tags: [browser, desktop, harness, interactive, packages, service, stress]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # Printing to a terminal or pipe has no better place to report a failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      locale: ""
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Deferred closes of readers; writers check their Close.
      - linters: [errcheck]
        source: 'defer .*Close\(\)'
      # Methods that implement an interface are documented on the interface.
      - linters: [revive]
        text: "exported: exported (method|const) "
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
