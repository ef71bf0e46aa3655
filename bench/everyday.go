//go:build unix

package main

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"time"
)

// everyday gives a workload for each function in everyday/. NAME.body beside it is a template of the JSON that it gets.
func everyday(assets string) ([]workload, error) {
	files, err := filepath.Glob(filepath.Join(assets, "everyday", "*"))
	if err != nil {
		return nil, err
	}
	var workloads []workload
	for _, file := range files {
		name := filepath.Base(file)
		if filepath.Ext(name) == ".body" {
			continue
		}
		body, err := makeBody(strings.TrimSuffix(file, filepath.Ext(name)) + ".body")
		if err != nil {
			return nil, fmt.Errorf("the body for %s: %w", name, err)
		}
		workloads = append(workloads, workload{
			name: fmt.Sprintf("everyday %s, %.1f KB", name, float64(len(body))/1000), function: "../everyday/" + name, body: body,
		})
	}
	return workloads, nil
}

// makeBody gives the same compact JSON each time.
func makeBody(path string) (string, error) {
	parsed, err := template.New(filepath.Base(path)).Funcs(madeUpValues()).ParseFiles(path)
	if err != nil {
		return "", err
	}
	var spaced, compact bytes.Buffer
	if err := parsed.Execute(&spaced, nil); err != nil {
		return "", err
	}
	err = json.Compact(&compact, spaced.Bytes())
	return compact.String(), err
}

const (
	englishWords = `the a of and to for with we you please thanks when before after delivery account invoice blue large small
		cotton steel oak table chair lamp shelf garden kitchen window morning week price offer team visit repair paper coffee
		service question address monthly number change ready late open green box spare cable filter summer north budget`
	foreignWords = `Grüße Straße München möchte Rückgabe café déjà reçu très mañana envío número Łódź dziękuję przesyłka
		заказ спасибо доставка 注文 ありがとう 配送 请问 发票 주문 شكرا παραγγελία 👍 🙏 📦 bitte und pour avec hola gracias não`
)

// madeUpValues are what a body's template can call. Ranges include both ends.
func madeUpValues() template.FuncMap {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	between := func(low, high int64) int64 { return low + random.Int64N(high-low+1) }
	noise := func(size int) []byte {
		data := make([]byte, size)
		_, _ = source.Read(data) // never fails
		return data
	}
	textOf := func(vocabulary []string) func(low, high int64) string {
		return func(low, high int64) string {
			chosen := make([]string, between(low, high))
			for i := range chosen {
				chosen[i] = vocabulary[random.IntN(len(vocabulary))]
			}
			return strings.Join(chosen, " ")
		}
	}
	words := textOf(strings.Fields(englishWords))
	word := func() string { return words(1, 1) }
	return template.FuncMap{
		"id":      func() string { return "evt_" + idSlot },
		"list":    func(length int) []string { return append([]string{""}, slices.Repeat([]string{","}, length-1)...) }, // what precedes each item
		"pick":    func(choices ...any) any { return choices[random.IntN(len(choices))] },
		"quote":   func(value any) string { return `"` + fmt.Sprint(value) + `"` },
		"int":     between,
		"decimal": func(low, high int64) float64 { return float64(between(100*low, 100*high)) / 100 },
		"hex":     func(digits int) string { return hex.EncodeToString(noise(digits))[:digits] },
		"base64":  func(size int) string { return base64.StdEncoding.EncodeToString(noise(size)) },
		"time":    func() string { return time.Unix(between(179e7, 180e7), 0).UTC().Format(time.RFC3339) },
		"word":    word,
		"words":   words,
		"foreign": textOf(strings.Fields(foreignWords)),
		"name":    func() string { w := word(); return strings.ToUpper(w[:1]) + w[1:] },
		"email":   func() string { return fmt.Sprintf("%s.%s%d@example.com", word(), word(), between(1, 99)) },
	}
}
