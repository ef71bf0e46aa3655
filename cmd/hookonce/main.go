// Command hookonce is a webhook gateway that drops duplicates and delivers the rest.
package main

import (
	"os"

	"github.com/hookonce/hookonce/internal/cli"
	"github.com/hookonce/hookonce/internal/server"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		server.RelaxTimers()
	}
	os.Exit(cli.Execute())
}
