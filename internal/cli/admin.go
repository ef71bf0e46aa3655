package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/internal/admin/access"
	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
	"github.com/hookonce/hookonce/internal/config"
)

// The exit codes of the commands that call the admin API.
const (
	exitAttention   = 3
	exitNotFound    = 4
	exitConflict    = 5
	exitDenied      = 6
	exitUnreachable = 7
	exitInterrupted = 130
)

const (
	urlVariable   = "HOOKONCE_ADMIN_URL"
	tokenVariable = "HOOKONCE_ADMIN_TOKEN"
)

// adminFlags say which server a command and its subcommands call, and how they print.
type adminFlags struct {
	config       *string
	url, token   string
	json, reveal bool
}

func addAdminFlags(cmd *cobra.Command) *adminFlags {
	f := &adminFlags{config: configFlag(cmd)}
	flags := cmd.PersistentFlags()
	flags.StringVar(&f.url, "url", "", "the admin `address` (default: $"+urlVariable+", else from the configuration)")
	flags.StringVar(&f.token, "token", "", "the admin token (default: $"+tokenVariable+", else from the configuration)")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	flags.BoolVar(&f.reveal, "reveal", false, "show credentials (needs the full token)")
	return f
}

// remote is one run of a command against a server. Its context ends at an interrupt.
type remote struct {
	context.Context
	*printer
	client *client.Client
	reveal bool
}

// run returns a RunE that connects, runs fn and gives its error an exit code.
func (f *adminFlags) run(fn func(r *remote, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		r, err := f.connect(ctx, cmd)
		if err == nil {
			defer r.client.Close()
			err = fn(r, args)
		}
		return withExitCode(err)
	}
}

func (f *adminFlags) connect(ctx context.Context, cmd *cobra.Command) (*remote, error) {
	address, token := cmp.Or(f.url, os.Getenv(urlVariable)), cmp.Or(f.token, os.Getenv(tokenVariable))
	if address == "" || token == "" {
		cfg, err := loadOrEnvironment(*f.config, config.LoadAccess)
		if err != nil {
			return nil, err
		}
		if address = cmp.Or(address, cfg.Admin.Listen); token == "" {
			if token, err = fullToken(ctx, cfg); err != nil {
				return nil, exitWith(exitDenied, fmt.Errorf("%w; or give --config, --token or $%s", err, tokenVariable))
			}
		}
	}
	return &remote{ctx, newPrinter(cmd, f.json), client.New(address, strings.TrimSpace(token)), f.reveal}, nil
}

func fullToken(ctx context.Context, cfg *config.Config) (string, error) {
	switch {
	case cfg.Admin.Token != "":
		return cfg.Admin.Token, nil
	case cfg.Database == "":
		return access.FileToken(cfg.Data)
	default:
		return databaseToken(ctx, cfg)
	}
}

func withExitCode(err error) error {
	if _, marked := errors.AsType[*exitError](err); err == nil || marked {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return exitWith(exitInterrupted, nil)
	}
	if errors.Is(err, client.ErrUnreachable) {
		return exitWith(exitUnreachable, fmt.Errorf("%w; is hookonce serve running?", err))
	}
	code := exitFailure
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		switch problem.Status {
		case http.StatusNotFound, http.StatusGone:
			code = exitNotFound
		case http.StatusConflict:
			code = exitConflict
		case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
			code = exitDenied
		case http.StatusBadRequest, http.StatusUnprocessableEntity:
			code = exitUsage
		}
	}
	return exitWith(code, errors.New(printable(err.Error())))
}

func (r *remote) url(u *url.URL) *url.URL {
	if r.reveal {
		return client.With(u, "reveal", "true")
	}
	return u
}

func fetch[T any](r *remote, u *url.URL) (T, error) { return client.Get[T](r, r.client, r.url(u)) }

func call[T any](r *remote, method string, u *url.URL, body any) (T, error) {
	return client.Call[T](r, r.client, method, r.url(u), body)
}

// wait sleeps unless it is interrupted.
func (r *remote) wait(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-r.Done():
		return r.Err()
	}
}

// waitToAskAgain waits longer as the work on the server goes on, so that short work is seen to end at once.
func (r *remote) waitToAskAgain(began time.Time) error {
	return r.wait(min(5*time.Millisecond+time.Since(began)/8, 200*time.Millisecond))
}

// complete offers the shell what names returns, or nothing if the server does not answer at once.
func (f *adminFlags) complete(names func(r *remote, args []string, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		var safe []string
		if r, err := f.connect(ctx, cmd); err == nil {
			defer r.client.Close()
			for _, name := range names(r, args, typed) {
				// Some shells expand what they are offered, and senders choose the keys.
				if name == printable(name) && !strings.ContainsAny(name, "$`\\\"'<>;&|(){}!*?[]~ ") {
					safe = append(safe, name)
				}
			}
		}
		return safe, cobra.ShellCompDirectiveNoFileComp
	}
}

// namesAt lists one field of a list's items, for completion.
func namesAt[T any](r *remote, u *url.URL, name func(T) string) []string {
	page, _ := fetch[api.List[T]](r, u) // a shell has no place for errors
	names := make([]string, len(page.Items))
	for i, item := range page.Items {
		names[i] = name(item)
	}
	return names
}

func completeFlag(cmd *cobra.Command, flag string, fn cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, fn); err != nil {
		panic(err) // the flag's name is misspelt
	}
}

func newTokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "token", Short: "Print the full admin token, to sign in with", Args: cobra.NoArgs}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadOrEnvironment(*path, config.LoadAccess)
		if err != nil {
			return err
		}
		token, err := fullToken(cmd.Context(), cfg)
		if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), token)
		}
		return err
	}
	return cmd
}
