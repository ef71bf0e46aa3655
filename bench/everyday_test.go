//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/cli"
)

func TestEverydayFunctionsAcceptTheirBodiesOnceForEachID(t *testing.T) {
	assets, err := filepath.Abs(".")
	require.NoError(t, err)
	workloads, err := everyday(assets)
	require.NoError(t, err)
	require.NotEmpty(t, workloads)
	for _, w := range workloads {
		t.Run(filepath.Base(w.function), func(t *testing.T) {
			t.Parallel()
			dir, function := t.TempDir(), filepath.Join(assets, "functions", w.function)
			for name, text := range map[string]string{
				"hookonce.yaml": fmt.Sprintf("routes: {bench: {functions: [%q], forward: stdout}}", function),
				"first.json":    strings.Replace(w.body, idSlot, "1", 1),
				"second.json":   strings.Replace(w.body, idSlot, "2", 1),
				"ids.test.yaml": `tests:
- {request: {body_file: first.json}, expect: {decision: accepted, warned: false}}
- {request: {body_file: first.json}, expect: duplicate}
- {request: {body_file: second.json}, expect: accepted}`,
			} {
				require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
			}
			var output bytes.Buffer
			code := cli.Run(t.Context(), []string{"test", "--config", filepath.Join(dir, "hookonce.yaml")}, nil, &output, &output)
			require.Zero(t, code, output.String())
		})
	}
}
