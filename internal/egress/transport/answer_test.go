package transport

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// randomAnswer is mostly well formed, with now and then an odd line or one wrong byte.
func randomAnswer(random *rand.Rand) string {
	pick := func(usual string, odd ...string) string {
		if random.IntN(6) > 0 {
			return usual
		}
		return odd[random.IntN(len(odd))]
	}
	body := pick(`{"message":"Workflow was started"}`, "", "", "a\r\n\r\nb", strings.Repeat("x", 100), strings.Repeat("x", 101))
	lines := []string{pick(fmt.Sprint("Content-Length: ", len(body)),
		"content-length:0", "Content-Length:", "Content-Length: 5", fmt.Sprint("Content-Length: +", len(body)), "A: b")}
	for range random.IntN(5) {
		name := pick([]string{"Server", "ETag", "set-cookie", "X_a.b"}[random.IntN(4)],
			"Connection", "connection", "Keep-Alive", "Pragma", "Transfer-Encoding", "Trailer", "Content-Length", "Upgrade", " A", "A ", "")
		lines = append(lines, name+pick(": ", ":", ":\t ", " ")+pick(fmt.Sprint(random.IntN(9)),
			"", "keep-alive", "Keep-Alive ", "\u212aeep-alive", "close", "Server", "no-cache", "chunked", "é\u00a0", "a: b\t"))
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	first := pick("HTTP/1.1 ", "HTTP/1.0 ", "HTTP/1.1  ") + pick("200 OK", "200", "204 No Content", "205 ", "20", "2000", "304 X", "100 X")
	answer := []byte(first + "\r\n" + strings.Join(lines, "\r\n") + "\r\n\r\n" + body)
	if random.IntN(4) == 0 {
		const odd = "\r\n\t :_\x00\x7f\xff0"
		answer[random.IntN(len(answer))] = odd[random.IntN(len(odd))]
	}
	return string(answer)
}

func TestAPlainAnswerReadsAsNetHTTPReadsIt(t *testing.T) {
	t.Parallel()
	const answers = 20_000
	random, plain := rand.New(rand.NewPCG(1, 2)), 0
	for i := range answers {
		answer, request := randomAnswer(random), &Request{Method: "POST", MaxAnswer: 100}
		if i%16 == 0 {
			request.Method = "HEAD"
		}
		got := plainAnswer([]byte(answer), request)
		if got == nil {
			continue
		}
		plain++
		reader := bufio.NewReader(strings.NewReader(answer))
		head, err := readHead(reader, request.Method)
		require.NoError(t, err, "%q", answer)
		require.Equal(t, readBody(head, request.MaxAnswer), got, "%q", answer)
		require.True(t, !head.Close && reader.Buffered() == 0, "%q leaves the connection unfit for use", answer)
	}
	require.Greater(t, plain, answers/5)
}
