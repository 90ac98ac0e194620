version: "2"

run:
  build-tags: [browser, chaos, deploy, download, flink, peers, pgbouncer]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - depguard # keeps test helpers out of the program
    - errorlint # an error that is formatted and not wrapped can't be told retry from stop
    - misspell # messages are read by users
    - nolintlint # an exception must name its linter and its reason
    - unconvert # a needless conversion hides the ones that can overflow
  settings:
    depguard:
      rules:
        production:
          files: ["!$test", "!**/internal/testenv/**", "!**/e2e/**", "!**/operatortest/**"]
          deny:
            - pkg: pgweir/internal/testenv
              desc: it would link testcontainers into the program
            - pkg: github.com/stretchr/testify
              desc: for tests only
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks:
        - all
        - -ST1005 # messages for users may start with a name, such as Postgres or a SQL keyword
        - -ST1003 # names follow SQL's and Kafka's own spelling
        - -QF* # suggestions for editors, not faults
  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
