package jsonscan_test

import (
	"os"
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/testenv"
	"github.com/hookonce/hookonce/runtime/jsonscan"
)

func BenchmarkDocument(b *testing.B) {
	for _, name := range []string{"bench/bodies/order.json", "bench/bodies/wholesale.json", "testdata/github/pull_request-opened.json"} {
		data, err := os.ReadFile(testenv.Shared(b, name))
		require.NoError(b, err)
		text, document := string(data), new(jsonscan.Document)
		root, err := document.Parse(text)
		require.NoError(b, err)
		b.Run("parse/"+path.Base(name), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				root, _ = document.Parse(text)
			}
		})
		b.Run("append/"+path.Base(name), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				data, _ = root.Append(data[:0])
			}
		})
	}
}
