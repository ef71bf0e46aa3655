//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
)

const adminToken = "bench-token-bench-token-bench-token"

// node is a running hookonce with its destination.
type node struct {
	process
	binary, dir  string
	front, admin string
	api          *client.Client
	sink         process
	sinkURL      string
}

// prepare writes a node's folder and starts its destination.
func (b *bench) prepare(w workload) (n *node, err error) {
	n = &node{binary: b.binary}
	if n.dir, err = b.folder(); err != nil {
		return nil, err
	}
	if w.large {
		if err := b.copyLargeStore(filepath.Join(n.dir, "data")); err != nil {
			return nil, err
		}
	}
	if n.sink, n.sinkURL, err = startSink(n.dir, w.tls); err != nil {
		return nil, err
	}
	if n.front, err = freeAddress(); err == nil {
		n.admin, err = freeAddress()
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(n.dir, "hookonce.yaml"), []byte(b.config(w, n)), 0o600)
	}
	if err != nil {
		n.sink.stop()
		return nil, err
	}
	n.api = client.New("http://"+n.admin, adminToken)
	return n, nil
}

func (b *bench) config(w workload, n *node) string {
	level, mode, function := "warn", "async", filepath.Join(b.assets, "functions", w.function)+"]"
	if w.logInfo {
		level = "info"
	}
	if w.sync {
		mode = "sync"
	}
	if w.encoding == signedJSON {
		function = w.function + "], config: {secret: " + stripeSecret + "}"
	}
	text := fmt.Sprintf("listen: %s\ndata: ./data\nadmin: {listen: '%s', token: %s}\nlog: {level: %s}\nroutes:\n", n.front, n.admin, adminToken, level)
	for i := range w.routes {
		text += fmt.Sprintf("  r%03d: {mode: %s, functions: [%s, forward: {url: '%s', concurrency: 64, paused: %t}}\n",
			i, mode, function, n.sinkURL, !w.deliver)
	}
	return text
}

func (n *node) start() error {
	log, err := os.OpenFile(filepath.Join(n.dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := command(n.binary, "serve")
	cmd.Dir, cmd.Stderr, cmd.Env = n.dir, log, append(os.Environ(), "SSL_CERT_FILE="+filepath.Join(n.dir, "sink.pem"))
	if n.process, err = startServer(cmd, "tcp", n.front); err != nil {
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w\n%s", err, text)
	}
	return nil
}

func (n *node) close() {
	if n.Cmd != nil {
		n.stop()
	}
	n.sink.stop()
}

// withNode runs work against a started node.
func (b *bench) withNode(w workload, work func(*node) error) error {
	n, err := b.prepare(w.withDefaults())
	if err != nil {
		return err
	}
	defer n.close()
	if err := n.start(); err != nil {
		return err
	}
	return work(n)
}

// hookonce times a workload, and checks that every request which was answered became the event that it should.
func (b *bench) hookonce(w workload) (r result, err error) {
	w = w.withDefaults()
	err = b.withNode(w, func(n *node) error {
		before, err := n.counts()
		if err != nil {
			return err
		}
		r, err = b.load(w, n.dir, n.front)
		if r.heap = n.peakHeap(); err != nil {
			return err
		}
		if w.deliver {
			drain, err := timed(n.awaitDrain)
			if r.rate = float64(r.requests) / (r.seconds + drain.Seconds()); err != nil {
				return err
			}
		}
		after, err := n.counts()
		accepted := after.Pending + after.Delivered - before.Pending - before.Delivered
		if err == nil && (accepted+after.Rejected-before.Rejected < r.requests || float64(accepted) < 0.95*(1-w.repeats)*float64(r.requests)) {
			err = fmt.Errorf("%d requests were answered, but the counts went from %+v to %+v", r.requests, before, after)
		}
		return err
	})
	return r, err
}

func timed(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

func (n *node) counts() (api.Counts, error) {
	overview, err := client.Get[api.Overview](context.Background(), n.api, client.Path("overview"))
	return overview.Counts, err
}

func (n *node) awaitDrain() error {
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if counts, err := n.counts(); err != nil || counts.Pending == 0 {
			return err
		}
	}
	return context.DeadlineExceeded
}

// call makes a request to the admin listener, and returns the body of a 2xx.
func (n *node) call(method, path, body string) (string, error) {
	return request(method, "http://"+n.admin+path, adminToken, body)
}

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

func request(method, url, token, body string) (string, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	if request.Header.Set("Content-Type", "application/json"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return "", fmt.Errorf("%s %s: %s", method, url, text)
	}
	return string(text), err
}

// mebibytes reads a metric, or gives zero.
func (n *node) mebibytes(metric string) float64 {
	text, _ := n.call(http.MethodGet, "/metrics", "")
	var size float64
	if match := regexp.MustCompile(`\n` + metric + ` (\S+)`).FindStringSubmatch(text); match != nil {
		size, _ = strconv.ParseFloat(match[1], 64)
	}
	return size / (1 << 20)
}

// peakHeap is the largest that the heap has been, garbage included: what Go has ever taken from the system for it.
func (n *node) peakHeap() float64 { return n.mebibytes("go_memstats_heap_sys_bytes") }
