package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/signature"
	"github.com/hookonce/hookonce/internal/trial/sample"
)

const (
	maxCopies   = 1000 // bounds --repeat, each copy of which may have a connection of its own
	shownEvents = 10
)

type sendFlags struct {
	config     *string
	route      string
	url, body  string
	headers    []string
	repeat     int
	concurrent bool
}

func newSendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send [ROUTE]",
		Short: "Post a sample event to a running server, signed as the route's sender would",
		Long: "Post a sample event to a running server, signed as the route's sender would.\n" +
			"Each run makes a new event, and it does reach the route's destination.",
		Example: "  hookonce send --repeat 3\n  hookonce send orders --repeat 50 --concurrent\n" +
			"  hookonce send orders --body event.json",
		Args: cobra.MaximumNArgs(1),
	}
	f, flags := &sendFlags{config: configFlag(cmd)}, cmd.Flags()
	flags.StringVar(&f.route, "route", "", "the route's `name`, if there are several")
	flags.IntVarP(&f.repeat, "repeat", "n", 1, "send the same event this many `times`")
	flags.BoolVar(&f.concurrent, "concurrent", false, "send the copies all at once")
	flags.StringVar(&f.url, "url", "", "the `URL` that senders call (default: listen in the configuration)")
	flags.StringVar(&f.body, "body", "", "send this `file` in place of the sample's body; - is standard input")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "set a `header`, written as \"Name: value\"")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			f.route = args[0]
		}
		if f.repeat < 1 || f.repeat > maxCopies {
			return exitWith(exitUsage, fmt.Errorf("--repeat takes a number from 1 to %d", maxCopies))
		}
		return f.send(cmd)
	}
	return cmd
}

func (f *sendFlags) send(cmd *cobra.Command) error {
	cfg, err := f.load()
	if notInFile(*f.config, err) && f.url == "" {
		return askServer(cmd, *f.config, err, func(r *remote) error { return f.sendStored(r, cmd.InOrStdin()) })
	} else if notInFile(*f.config, err) {
		return fmt.Errorf("%w\nFor a stored route leave out --url, and set $%s to the admin address", err, urlVariable)
	}
	if err != nil {
		return err
	}
	route := cfg.Routes[0]
	base, err := f.frontDoor(cfg)
	if err != nil {
		return err
	}
	target := sample.For(route, cmp.Or(cfg.PublicURL, base))
	if _, err := target.New(time.Now()); errors.Is(err, signature.ErrCannotSign) && f.url == "" {
		return askServer(cmd, *f.config, nil, func(r *remote) error { return f.sendStored(r, cmd.InOrStdin()) })
	}
	request, err := f.request(cmd.InOrStdin(), target)
	if err != nil {
		return err
	}

	out, started := newPrinter(cmd, false), time.Now()
	out.line("Sending a sample event (%s) to %s", target.Sender(), base+route.Path)
	post := poster{url: base + route.Path, request: request, timeout: answerTimeout(route)}
	if public, err := url.Parse(cfg.PublicURL); err == nil && f.url == "" {
		post.serverName = public.Hostname()
	}
	replies := post.all(cmd.Context(), f.repeat, f.concurrent)
	err = printReplies(out, replies)
	if f.url == "" && replies[0].err == nil {
		f.printDecisions(cmd, route.Name, started, len(request.Body))
	}
	return err
}

// load reads the route. With --url and no file, the server is taken to be one that serve --forward started.
func (f *sendFlags) load() (*config.Config, error) {
	cfg, err := config.LoadRoute(*f.config, strings.TrimPrefix(f.route, "/"))
	switch {
	case !errors.Is(err, fs.ErrNotExist) || *f.config != DefaultConfig || f.route != "":
		return cfg, err
	case f.url == "":
		return nil, fmt.Errorf("%w; for a server that runs without one, give its address with --url", err)
	default:
		return config.ForForward("stdout", config.Flags{})
	}
}

// frontDoor returns the URL that routes' paths are added to.
func (f *sendFlags) frontDoor(cfg *config.Config) (string, error) {
	if f.url == "" {
		return config.ListenURL(cfg.Listen, cfg.TLS != nil, config.LocalHost), nil
	}
	if u, err := url.Parse(f.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" {
		return "", exitWith(exitUsage, errors.New("--url takes the address that senders call, such as http://localhost:8080"))
	}
	return strings.TrimSuffix(strings.TrimSuffix(f.url, "/"), cfg.Routes[0].Path), nil
}

// fillIn sets what --body and --header give.
func (f *sendFlags) fillIn(request *event.Request, stdin io.Reader) (err error) {
	if f.body == "-" {
		request.Body, err = io.ReadAll(stdin)
	} else if f.body != "" {
		request.Body, err = os.ReadFile(f.body)
	}
	if err != nil {
		return fmt.Errorf("--body: %w", err)
	}
	for _, line := range f.headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return exitWith(exitUsage, fmt.Errorf(`--header %.40q is not written as "Name: value"`, line))
		}
		request.Headers = request.Headers.With(name, strings.TrimSpace(value))
	}
	return nil
}

func (f *sendFlags) request(stdin io.Reader, target sample.Target) (request *event.Request, err error) {
	now := time.Now()
	request = target.Event(now)
	if err := f.fillIn(request, stdin); err != nil {
		return nil, err
	}
	if err = target.Sign(request, now); errors.Is(err, signature.ErrCannotSign) {
		err = fmt.Errorf("%w; leave out --url, and the server takes it through its admin API with no signature", err)
	}
	return request, err
}

// printDecisions shows what the server made of the copies, which all get the same reply by design. The admin API may be out
// of reach where the front door is not, and that is no failure.
func (f *sendFlags) printDecisions(cmd *cobra.Command, route string, since time.Time, size int) {
	var found pages[api.Event]
	r, err := (&adminFlags{config: f.config}).connect(cmd.Context(), cmd)
	if err == nil {
		defer r.client.Close()
		filter := &api.EventFilter{Route: route, Since: since.Truncate(time.Millisecond).UTC().Format(time.RFC3339Nano)}
		found, err = collectPages[api.Event](r, eventsURL(filter), 2*maxCopies)
	}
	// Real events may have come meanwhile.
	ours := slices.DeleteFunc(found.Items, func(e api.Event) bool { return e.BodySize != size && !e.Truncated })
	if err != nil || len(ours) == 0 {
		newPrinter(cmd, false).remark("The server's log shows what it decided.")
		return
	}
	slices.Reverse(ours)
	printCopies(r.printer, ours)
}

func printCopies(p *printer, ours []api.Event) {
	var duplicates int
	for _, e := range ours {
		if e.Reason == event.ReasonDuplicate {
			duplicates++
		}
	}
	p.line("")
	printEventTable(p, ours[:min(len(ours), shownEvents)])
	p.line("\nDuplicates: %d of %d", duplicates, len(ours))
}
