package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/internal/admin/access"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
	"github.com/hookonce/hookonce/internal/store/postgres"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

func newMigrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Copy a data folder's keys, queue and history to PostgreSQL",
		Long: `Copy a data folder's keys, queue and history to PostgreSQL.

Stop hookonce, replace "data" with "database" in the configuration, or with no file set HOOKONCE_DATABASE,
and run this before any node starts.
It can be run again after an interruption, and refuses a database that nodes have used.`,
		Example: "  hookonce migrate --from /var/lib/hookonce",
		Args:    cobra.NoArgs,
	}
	path := configFlag(cmd)
	from := cmd.Flags().String("from", "", "the data `folder` (default: "+config.DefaultData+" beside the configuration)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadOrEnvironment(*path, config.LoadStorage)
		if err != nil {
			return err
		}
		if cfg.File == "" {
			if *from = cmp.Or(*from, os.Getenv(config.DataVariable)); cfg.Database == "" {
				return fmt.Errorf("there is no %s, and HOOKONCE_DATABASE is not set; set it to the database's URL", *path)
			}
		}
		if cfg.Database == "" {
			return fmt.Errorf("%s names no database; put \"database: postgres://...\" in place of \"data\", "+
				"then run: hookonce migrate --from %s", *path, cfg.Data)
		}
		if *from == "" {
			*from = filepath.Join(filepath.Dir(cfg.File), config.DefaultData)
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return migrate(ctx, *from, cfg.Database, cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	return cmd
}

func migrate(ctx context.Context, folder, database string, stdout, stderr io.Writer) error {
	if _, err := os.Stat(filepath.Join(folder, "index.db")); err != nil { // Open would make an empty store
		return fmt.Errorf("%s is not a hookonce data folder (%w); name it with --from", folder, err)
	}
	log := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	source, err := embedded.Open(embedded.Options{Dir: folder, Log: log, Manual: true})
	if err != nil {
		return err
	}
	defer source.Close()
	progress, err := migrationProgress(ctx, source, stderr)
	if err != nil {
		return err
	}
	job := postgres.Import{Source: source, Progress: progress}
	if token, err := access.FileToken(folder); err == nil {
		job.Extra = []kv.Access{{Key: access.SharedTokenKey(), Written: true, Entry: kv.Entry{Value: []byte(token)}}}
	} else if !errors.Is(err, access.ErrNoToken) {
		return err
	}

	copied, err := job.Into(ctx, postgres.Options{URL: database, Log: log})
	switch {
	case errors.Is(err, postgres.ErrImported):
		fmt.Fprintf(stdout, "%s was migrated already. Nothing was changed.\n", folder)
	case err != nil && ctx.Err() != nil:
		return errors.New("the migration was interrupted; run it again before starting a node")
	case err != nil:
		return err
	default:
		fmt.Fprintf(stdout, "Migrated %d keys and %d events. Start the nodes.\n", copied.Keys, copied.Events)
		fmt.Fprintf(stdout, "Do not serve from %s again: its waiting events would be delivered twice.\n", folder)
	}
	return nil
}

// migrationProgress returns a function that prints at most one line a second.
func migrationProgress(ctx context.Context, source store.Reader, out io.Writer) (func(postgres.Copied), error) {
	stores, err := source.Stores(ctx)
	if err != nil {
		return nil, err
	}
	routes, err := source.Counts(ctx)
	if err != nil {
		return nil, err
	}
	var total postgres.Copied
	for _, s := range stores {
		if !system.IsSearch(s.Store) {
			total.Keys += s.Keys
		}
	}
	for _, counts := range routes {
		for _, n := range counts {
			total.Events += n
		}
	}
	var last time.Time
	return func(copied postgres.Copied) {
		if time.Since(last) >= time.Second {
			last = time.Now()
			keys := min(copied.Keys, total.Keys) // the admin token is copied as one more
			fmt.Fprintf(out, "copied %d of %d keys, %d of %d events\n", keys, total.Keys, copied.Events, total.Events)
		}
	}, nil
}
