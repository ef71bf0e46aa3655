// Package harness runs the built hookonce binary for tests, with destinations that record what reaches them.
package harness

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/testenv"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 60 * time.Second

var (
	buildDir = sync.OnceValues(func() (string, error) { return os.MkdirTemp("", "hookonce-build-") })
	build    = sync.OnceValues(func() (string, error) {
		if path := os.Getenv("HOOKONCE_TEST_BINARY"); path != "" {
			return path, nil
		}
		dir, err := buildDir()
		if err != nil {
			return "", err
		}
		path := filepath.Join(dir, "hookonce")
		args := []string{"build", "-pgo", "off", "-o", path} // with the profile, every package would be compiled again
		if os.Getenv("HOOKONCE_TEST_RACE") != "" {
			args = append(args, "-race")
		}
		cmd := exec.Command("go", append(args, "./cmd/hookonce")...)
		cmd.Dir = testenv.Root()
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building hookonce: %w\n%s", err, output)
		}
		return path, nil
	})
)

// Main is the TestMain of a package that uses the binary. It deletes the binary afterwards.
func Main(m *testing.M) {
	m.Run()
	if dir, err := buildDir(); err == nil {
		_ = os.RemoveAll(dir) // a leftover temporary folder fails no test
	}
}

// Binary builds hookonce, once, and returns its path. With HOOKONCE_TEST_RACE set it has the race detector.
// HOOKONCE_TEST_BINARY names one to use instead, such as a release.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	require.NoError(t, err)
	return path
}

// Output is how a command ended.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Run runs one hookonce command in a folder, with further NAME=VALUE settings, and waits for it to end.
func Run(t testing.TB, dir string, env []string, args ...string) Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), Binary(t), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), env...), &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Eventually polls until the condition holds, and fails the test if it does not within Patience.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
		time.Sleep(pause)
	}
}
