version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - wastedassign
  exclusions:
    presets:
      - std-error-handling
  settings:
    staticcheck:
      # Messages for SQL users are whole sentences, as Spark's are.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022, -QF1001, -QF1008]
    depguard:
      # Imports point one way: see docs/architecture.md.
      rules:
        sql:
          files: ["**/sql/**", "!**/cmd/**", "!$test"]
          list-mode: lax
          allow: [skep/sql/]
          deny: [{ pkg: skep/, desc: sql imports nothing else of Skep }]
        pool:
          files: ["**/pool/**", "!$test"]
          deny: [{ pkg: skep/, desc: pool imports nothing else of Skep }]
        storage:
          files: ["**/storage/**", "!$test"]
          list-mode: lax
          allow: [skep/storage, skep/exec/vector, skep/sql/types, skep/sql/sqlerr, skep/sql/decimal, skep/sql/datetime, skep/sql/variant]
          deny: [{ pkg: skep/, desc: storage knows only vectors and values }]
        metastore:
          files: ["**/metastore/**", "!**/metastore/hive/**", "!$test"]
          list-mode: lax
          allow: [skep/metastore, skep/sql/types, skep/sql/sqlerr, skep/sql/datetime]
          deny: [{ pkg: skep/, desc: metastore knows only values and errors }]
        hive:
          files: ["**/metastore/hive/**", "!$test"]
          list-mode: lax
          allow: [skep/metastore, skep/storage, skep/sql/types, skep/sql/sqlerr, skep/sql/ast, skep/sql/parser]
          deny: [{ pkg: skep/, desc: Hive's protocol knows definitions and folders and runs no query }]
        exec:
          files: ["**/exec/**", "!$test"]
          list-mode: lax
          allow: [skep/exec, skep/sql/, skep/pool, skep/storage]
          deny: [{ pkg: skep/, desc: exec knows neither sessions nor the metastore }]
        session:
          files: ["**/session/**", "!$test"]
          deny:
            - { pkg: skep/hs2, desc: session knows no Thrift }
            - { pkg: github.com/apache/thrift, desc: session knows no Thrift }
        hs2:
          files: ["**/hs2/**", "!$test"]
          list-mode: lax
          allow: [skep/hs2, skep/session, skep/conf, skep/exec/vector, skep/sql/types, skep/sql/sqlerr, skep/sql/decimal, skep/sql/datetime, skep/sql/variant]
          deny: [{ pkg: skep/, desc: hs2 knows only sessions and values }]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
