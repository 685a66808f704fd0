version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - gosec
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        # Imports go down this list and never up: cmd, server, clients and policy side by side, internal, gen.
        # Nothing can import cmd, since all of it is a main package or internal.
        server:
          files: ["${base-path}/server/**", "!$test"]
          deny:
            - pkg: github.com/operator-verdict/verdict/clients
              desc: the server has no cluster access
            - pkg: k8s.io/client-go
              desc: the server has no cluster access
        clients:
          files: ["${base-path}/clients/**", "!$test"]
          deny:
            - pkg: github.com/operator-verdict/verdict/policy
              desc: a client holds no copy of a rule; whoever wants the engine passes it in
            - pkg: github.com/operator-verdict/verdict/server
              desc: operators do not link the server
        policy:
          files: ["${base-path}/policy/**", "!$test"]
          deny:
            - pkg: github.com/operator-verdict/verdict/server
              desc: rules are pure, and are embedded without the server
            - pkg: github.com/operator-verdict/verdict/clients
              desc: rules are pure
            - pkg: k8s.io/client-go
              desc: rules have no cluster access
            - pkg: sigs.k8s.io/controller-runtime
              desc: rules have no cluster access
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - pkg: github.com/operator-verdict/verdict/clients
              desc: internal is below the public packages
            - pkg: github.com/operator-verdict/verdict/policy
              desc: internal is below the public packages
            - pkg: github.com/operator-verdict/verdict/server
              desc: internal is below the public packages
        product:
          files: ["$all", "!$test", "!${base-path}/test/**", "!${base-path}/internal/testutil/**"]
          deny:
            - pkg: github.com/operator-verdict/verdict/internal/testutil
              desc: it is for tests
        everything:
          files: ["$all"]
          deny:
            - pkg: unsafe
              desc: only generated code may use it
    errcheck:
      # Output goes through a buffer whose Flush is checked, or is a message that has nowhere else to go.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [cancelled, labelled, labelling, spelt, misspelt]
    nolintlint:
      require-specific: true
      require-explanation: true
  exclusions:
    generated: strict
    rules:
      # Tests and their helpers start processes and read files by design.
      - path: (_test\.go$|^test/|^internal/testutil/)
        linters: [gosec]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/operator-verdict/verdict]
