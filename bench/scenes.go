//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// longEnough is the time after which a row is not repeated.
const longEnough = time.Second

// features prints a table for each scene. -only sees a cell as "features 1000 routes, API: versions".
func (b *bench) features() error {
	for _, s := range scenes {
		var names []string
		head, cells := "| |", map[string]string{}
		for _, size := range s.sizes {
			column := fmt.Sprint(size, " ", s.unit)
			err := b.play(s, size, func(name string) bool { return b.only.MatchString("features " + column + ", " + name) },
				func(name string, took float64) {
					if cells[name] == "" {
						names = append(names, name)
					}
					if !strings.Contains(head, " "+column) {
						head += " " + column + " |"
					}
					cells[name] += " " + milliseconds(took) + " |"
				})
			if err != nil {
				return fmt.Errorf("%s: %w", column, err)
			}
		}
		if len(names) > 0 {
			fmt.Printf("\n%s\n|---|%s\n", head, strings.Repeat("--:|", strings.Count(head, "|")-2))
		}
		for _, name := range names {
			fmt.Printf("| %s |%s\n", name, cells[name])
		}
	}
	return nil
}

func milliseconds(took float64) string {
	if took < 10 {
		return fmt.Sprintf("%.1f ms", took)
	}
	return fmt.Sprintf("%.0f ms", took)
}

// play times the wanted rows at one size, each as the median of the rounds, in milliseconds.
func (b *bench) play(s scene, size int, wanted func(name string) bool, tell func(name string, took float64)) error {
	_, _, rows := s.stage(&rig{node: &node{}}, size)
	if !slices.ContainsFunc(rows, func(f feature) bool { return wanted(f.name) }) {
		return nil
	}
	n, err := b.prepare(workload{})
	if err != nil {
		return err
	}
	defer n.close()
	r := &rig{node: n, functions: filepath.Join(b.assets, "functions")}
	routes, setUp, rows := s.stage(r, size)
	if err := inOrder(func() error { return b.configure(r, routes) }, n.start, setUp)(); err != nil {
		return err
	}
	for _, row := range rows {
		if !wanted(row.name) {
			continue
		}
		if strings.HasPrefix(row.name, "page") && r.tab == nil {
			closeBrowser, err := r.openBrowser()
			defer closeBrowser()
			if err != nil {
				return err
			}
		}
		var turns []time.Duration
		for start := time.Now(); len(turns) < b.rounds && time.Since(start) < longEnough; {
			took, err := timed(row.do)
			if turns = append(turns, took); err != nil {
				return fmt.Errorf("%s: %w", row.name, err)
			}
		}
		tell(row.name, median(turns, func(took time.Duration) float64 { return 1000 * took.Seconds() }))
	}
	return nil
}

// configure writes the rig's file. A shop's orders are used where they lie, since no row changes them.
func (b *bench) configure(r *rig, routes string) (err error) {
	data := "data: ./data"
	if r.shop.orders > 0 {
		if data, err = b.stock(r.shop); err != nil {
			return err
		}
	}
	text := fmt.Sprintf(`listen: %s
%s
log: {level: warn}
admin:
  listen: %s
  token: %s
  tokens: [{name: n8n, token: %s, access: workflow, routes: ["w*"], stores: [notes, steps]}]
routes:
%s`, r.front, data, r.admin, adminToken, workflowToken, cmp.Or(routes, "  {}"))
	return os.WriteFile(filepath.Join(r.dir, "hookonce.yaml"), []byte(text), 0o600)
}
