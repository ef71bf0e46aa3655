//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"strings"
	"time"
)

type encoding int

const (
	plainJSON encoding = iota
	signedJSON
	gzippedJSON
	form
	multipartForm
)

const (
	idSlot       = "@@@@@@@@@@@@@@@@"
	stripeSecret = "whsec_benchmark"
)

// invoice is JSON of about the size whose line items all differ, as real ones do.
func invoice(id string, size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	const tail = `]}},"type":"invoice.paid"}`
	var text strings.Builder
	text.WriteString(`{"id":"evt_` + id + `","object":"event","created":1800000000,"data":{"object":{"lines":[`)
	for first := true; ; first = false {
		line := fmt.Sprintf(`{"id":"il_%016x","object":"line_item","amount":%d,"currency":"eur","description":"%d × part %x",`+
			`"livemode":true,"metadata":{},"period":{"start":%d,"end":%d},"quantity":%[3]d,"tax_rates":[]}`,
			random.Uint64(), random.IntN(99999), 1+random.IntN(9), random.Uint32(), 17e8+random.Int64N(1e7), 18e8+random.Int64N(1e7))
		if text.Len()+len(line)+len(tail) >= size {
			break
		}
		if !first {
			text.WriteByte(',')
		}
		text.WriteString(line)
	}
	return text.String() + strings.Repeat(" ", max(size-text.Len()-len(tail), 0)) + tail
}

// template is a whole request with the slots that wrk/requests.lua fills.
func (w workload) template(signedAt time.Time) string {
	headers, body := "Content-Type: application/json\r\n", cmp.Or(w.body, invoice(idSlot, w.bodySize))
	switch w.encoding {
	case plainJSON:
	case signedJSON:
		headers += fmt.Sprintf("Stripe-Signature: t=%d,v1=@@@\r\n", signedAt.Unix())
	case gzippedJSON:
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write([]byte(invoice("0", w.bodySize))) // a Buffer takes everything
		_ = writer.Close()
		headers, body = headers+"Content-Encoding: gzip\r\nX-Delivery: "+idSlot+"\r\n", packed.String()
	case form:
		headers, body = "Content-Type: application/x-www-form-urlencoded\r\n", "id="+idSlot
		for i := 0; len(body) < w.bodySize; i++ {
			body += fmt.Sprintf("&field%d=%s", i, url.QueryEscape("an answer, as a person might type it into a form"))
		}
	case multipartForm:
		const part = "--edge\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n"
		headers = "Content-Type: multipart/form-data; boundary=edge\r\n"
		body = fmt.Sprintf(part+part+"--edge--\r\n", "id", idSlot, "invoice", invoice("0", w.bodySize))
	}
	return fmt.Sprintf("POST /r@@@ HTTP/1.1\r\nHost: bench\r\n%sContent-Length: %d\r\n\r\n%s", headers, len(body), body)
}

// writeSignatures signs distinct events ahead of time, since wrk cannot.
func (w workload) writeSignatures(path string, count int, signedAt time.Time) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	lines := bufio.NewWriter(file)
	message := fmt.Appendf(nil, "%d.%s", signedAt.Unix(), invoice(idSlot, w.bodySize))
	id := message[bytes.Index(message, []byte(idSlot)):][:len(idSlot)]
	mac := hmac.New(sha256.New, []byte(stripeSecret))
	for range count {
		copy(id, fmt.Sprintf("%016x", rand.Uint64()))
		mac.Reset()
		mac.Write(message)
		fmt.Fprintf(lines, "%s %x\n", id, mac.Sum(nil))
	}
	return errors.Join(lines.Flush(), file.Sync(), file.Close())
}
