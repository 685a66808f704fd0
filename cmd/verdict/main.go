// Command verdict serves, plans and applies decisions for Kubernetes operators.
package main

import (
	"os"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/cli"
)

func main() { os.Exit(cli.Main()) }
