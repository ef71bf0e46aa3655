//go:build unix

// Command bench measures the built hookonce on loopback. docs/performance.md describes the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

type bench struct {
	binary   string
	assets   string // this folder
	scratch  string
	length   time.Duration
	rounds   int
	only     *regexp.Regexp
	keep     string // where the shops' orders are kept for the next run
	database string // an empty one for search, in place of a folder
	large    string // a prepared data folder, once there is one
}

func main() {
	b := &bench{}
	flag.StringVar(&b.binary, "binary", "bin/hookonce", "the binary to measure")
	flag.DurationVar(&b.length, "length", 15*time.Second, "of each run")
	flag.IntVar(&b.rounds, "rounds", 3, "the median of this many runs is reported")
	flag.StringVar(&b.keep, "keep", "", "an absolute folder in which the stored orders of search and features are kept for the next run")
	flag.StringVar(&b.database, "database", "", "the URL of an empty database in which to measure search")
	only := flag.String("only", "", "measure only what matches this regular expression")
	flag.Parse()
	if err := b.run(*only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(only string) (err error) {
	if b.only, err = regexp.Compile(only); err != nil {
		return err
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	if b.assets, err = filepath.Abs("bench"); err != nil {
		return err
	}
	// Not the temporary folder, which is often in memory, where a sync costs nothing.
	if b.scratch, err = os.MkdirTemp(filepath.Dir(b.binary), "bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	for _, section := range []func() error{b.againstPeer, b.againstDefault, b.operations, b.search, b.features} {
		if err := section(); err != nil {
			return err
		}
	}
	return nil
}

// folder returns an empty folder, having deleted the last run's.
func (b *bench) folder() (string, error) {
	dir := filepath.Join(b.scratch, "run")
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, os.Mkdir(dir, 0o700)
}

// comparison is one row: two things measured turn by turn.
type comparison struct {
	ratio         float64
	first, second result
}

// compare takes the median of each figure over the rounds.
func (b *bench) compare(first, second func() (result, error)) (comparison, error) {
	var ratios []float64
	var firsts, seconds []result
	for range b.rounds {
		one, err := first()
		if err != nil {
			return comparison{}, err
		}
		other, err := second()
		if err != nil {
			return comparison{}, err
		}
		ratios, firsts, seconds = append(ratios, one.rate/other.rate), append(firsts, one), append(seconds, other)
	}
	return comparison{median(ratios, func(r float64) float64 { return r }), medianResult(firsts), medianResult(seconds)}, nil
}

func medianResult(results []result) result {
	return result{
		rate: median(results, func(r result) float64 { return r.rate }),
		p99:  median(results, func(r result) float64 { return r.p99 }),
		heap: median(results, func(r result) float64 { return r.heap }),
	}
}

func median[T any](items []T, figure func(T) float64) float64 {
	var figures []float64
	for _, item := range items {
		figures = append(figures, figure(item))
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}
