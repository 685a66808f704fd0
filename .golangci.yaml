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
        policy:
          files: ["**/policy/**/*.go", "**/policy/*.go", "!$test"]
          deny:
            - pkg: github.com/operator-verdict/verdict/server
              desc: rules are pure, and are embedded without the server
            - pkg: github.com/operator-verdict/verdict/clients
              desc: rules are pure
            - pkg: k8s.io/client-go
              desc: rules have no cluster access
            - pkg: sigs.k8s.io/controller-runtime
              desc: rules have no cluster access
        server:
          files: ["**/server/**/*.go", "**/server/*.go", "!$test"]
          deny:
            - pkg: github.com/operator-verdict/verdict/clients
              desc: the server has no cluster access
            - pkg: k8s.io/client-go
              desc: the server has no cluster access
        clients:
          files: ["**/clients/**/*.go", "**/clients/*.go", "!$test"]
          deny:
            - pkg: github.com/operator-verdict/verdict/policy
              desc: a client holds no copy of a rule; whoever wants the engine passes it in
            - pkg: github.com/operator-verdict/verdict/server
              desc: operators do not link the server
            - pkg: github.com/operator-verdict/verdict/internal/wirejson
              desc: operators use protobuf's own encoders
    errcheck:
      # Output goes through a buffer whose Flush is checked, or is a message that has nowhere else to go.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      ignore-rules: [cancelled, labelled, labelling, spelt, misspelt]
    nolintlint:
      require-specific: true
      require-explanation: true
  exclusions:
    generated: strict
    rules:
      # Tests and their helpers start processes and read files by design.
      - path: (_test\.go$|^test/|^internal/test[a-z]+/)
        linters: [gosec]
      # The decoder writes through pointers and wraps integers, as protobuf's own does. A fuzz test compares the two.
      - path: ^server/internal/decode/
        linters: [gosec]
        text: G103|G115
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/operator-verdict/verdict]
