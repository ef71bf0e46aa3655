//go:build unix

package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chromedp/chromedp"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
)

const (
	workflowToken = "workflow-token-workflow-token-workflow"
	callsAtOnce   = 16
	stepPatience  = 30 * time.Second
)

// step is something that a user does, from asking to having the answer.
type step func() error

// rig is a node with each of its interfaces. In the text given to a step, # stands for a number that is new each time.
type rig struct {
	*node
	functions string // the folder
	shop      shop   // what its store starts with, if anything
	serial    atomic.Int64
	tab       context.Context
}

// fill numbers a step's texts.
func (r *rig) fill(line, body string) (string, string) {
	number := strconv.FormatInt(r.serial.Add(1), 10)
	return strings.ReplaceAll(line, "#", number), strings.ReplaceAll(body, "#", number)
}

func (r *rig) ask(address, token, line, body string) (string, error) {
	line, body = r.fill(line, body)
	method, path, _ := strings.Cut(line, " ")
	return request(method, "http://"+address+path, token, body)
}

// api calls the admin API with a line such as "GET /routes".
func (r *rig) api(line, body string) step {
	return func() error { _, err := r.ask(r.admin+api.Prefix, adminToken, line, body); return err }
}

func (r *rig) workflow(line, body string) step {
	return func() error { _, err := r.ask(r.front+api.WorkflowPrefix, workflowToken, line, body); return err }
}

func (r *rig) send(route, body string) step {
	return func() error { _, err := r.ask(r.front, "", "POST /"+route, body); return err }
}

// cli runs a command, with the text in the file "given".
func (r *rig) cli(line, given string) step {
	return func() error {
		line, given := r.fill(line, given)
		return errors.Join(os.WriteFile(filepath.Join(r.dir, "given"), []byte(given), 0o600), r.runCommand(line))
	}
}

// pull takes events, as many at a time as it may, and confirms them.
func (r *rig) pull(route string, count int) step {
	return func() error {
		for left := count; left > 0; {
			text, err := r.ask(r.front+api.WorkflowPrefix, workflowToken, "POST /routes/"+route+"/pull", fmt.Sprintf(`{"max": %d}`, min(left, 256)))
			var pulled api.Items[api.PulledEvent]
			if err != nil || json.Unmarshal([]byte(text), &pulled) != nil || len(pulled.Items) == 0 {
				return errors.Join(err, errors.New("nothing was pulled"))
			}
			reports := listOf(len(pulled.Items), func(i int) string { return `{"action": "confirm", "ticket": "` + pulled.Items[i].Ticket + `"}` })
			if err := r.workflow("POST /tickets", `{"items": `+reports+`}`)(); err != nil {
				return err
			}
			left -= len(pulled.Items)
		}
		return nil
	}
}

// awaitDelivery waits until none of a route's events is pending.
func (r *rig) awaitDelivery(name string) step {
	return func() error {
		for deadline := time.Now().Add(stepPatience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			if route, err := client.Get[api.Route](context.Background(), r.node.api, client.Path("routes", name)); err != nil || route.Counts.Pending == 0 {
				return err
			}
		}
		return context.DeadlineExceeded
	}
}

//go:embed pages.js
var pageActions string

// page follows a link in Chromium. It then does some of pageActions, or else waits until nothing is loading.
func (r *rig) page(path string, actions ...string) step {
	return func() error {
		_, script := r.fill("", cmp.Or(strings.Join(actions, "; await "), "settle()"))
		return r.evaluate(fmt.Sprintf("visit(%q).then(async () => { await %s; return true })", path, script))
	}
}

func (r *rig) evaluate(promise string) error {
	ctx, cancel := context.WithTimeout(r.tab, stepPatience)
	defer cancel()
	_, err := chromedp.Run(ctx, chromedp.Evaluate[bool](promise, chromedp.EvalAwaitPromise))
	return err
}

func (r *rig) openBrowser() (closeBrowser func(), err error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(allocator)
	r.tab = tab
	if _, err = chromedp.Run(tab, chromedp.Navigate("http://"+r.admin+"/changes")); err == nil {
		err = r.evaluate(fmt.Sprintf("%s\nsignIn(%q)", pageActions, adminToken))
	}
	return func() { closeTab(); stop() }, err
}

// times does a step again and again, on several connections.
func times(count int, do step) step { return timesOn(callsAtOnce, count, do) }

func timesOn(connections, count int, do step) step {
	return func() error {
		var group errgroup.Group
		group.SetLimit(connections)
		for range count {
			group.Go(do)
		}
		return group.Wait()
	}
}

func inOrder(steps ...step) step {
	return func() error {
		for _, do := range steps {
			if err := do(); err != nil {
				return err
			}
		}
		return nil
	}
}

// listOf writes a JSON array.
func listOf(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}
