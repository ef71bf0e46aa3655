package routing

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/internal/event/credential"
	"github.com/hookonce/hookonce/runtime"
)

// Check is the function that tells a route's sender from anybody else: the first that calls r.verify.
type Check struct {
	Index int            // among the route's functions
	Alone *runtime.Chain // runs it without the others
}

// A helper may be handed r under another name, and then the options tell its verify from others.
var verifyCall = regexp.MustCompile(`\br\d*[.:][vV]erify\s*[({]|\w\.verify\(\s*\{`)

// checkOf looks in helpers last, and only on a route that has a secret, since routes may share a helper and not all call it.
func checkOf(chain *runtime.Chain) *Check {
	first := func(code func(runtime.Function) string) int {
		return slices.IndexFunc(chain.Functions, func(f runtime.Function) bool { return f != nil && callsVerify(code(f)) })
	}
	i := first(runtime.Function.Source)
	if i < 0 && hasSecret(chain.Config) {
		i = first(runtime.LinkedCode)
	}
	if i < 0 {
		return nil
	}
	return &Check{i, &runtime.Chain{
		Route: chain.Route, Functions: chain.Functions[i : i+1],
		Config: chain.Config, Destinations: chain.Destinations, Timeout: chain.Timeout,
	}}
}

func hasSecret(settings map[string]any) bool {
	for name := range settings {
		if credential.InSetting(name, false) {
			return true
		}
	}
	return false
}

func callsVerify(source string) bool {
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		if strings.Contains(line, "erify") && !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "--") && verifyCall.MatchString(line) {
			return true
		}
	}
	return false
}
