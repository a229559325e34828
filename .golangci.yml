version: "2"

run:
  tests: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        caddy-stays-in-the-adapter:
          files:
            - "**/crawler/**"
            - "**/htmlfilter/**"
            - "**/integration/**"
            - "**/internal/**"
            - "**/matcher/**"
          deny:
            - pkg: github.com/caddyserver/caddy
              desc: only the root package, caddymodule and cmd import Caddy
    misspell:
      ignore-rules:
        - dissallow # a misspelling that robots.txt parsers accept
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofumpt
