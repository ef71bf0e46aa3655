package js

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/runtime"
)

const (
	howToWrite = "write the statements at the top level and act through r, as in r.dedupe(r.json.id)"
	seeManual  = "docs/functions.md lists what there is"
	useFetch   = "use fetch or http.request"
	useVerify  = "check an ECDSA or Ed25519 signature with r.verify, and do other cryptography in the workflow"
	useDate    = "use Date, or Intl.DateTimeFormat for time zones"
)

// advice lists names from elsewhere, with what to use in their place.
type advice map[string]string

func (a advice) on(name string) string {
	for names, text := range a {
		if slices.Contains(strings.Fields(names), name) {
			return text
		}
	}
	return ""
}

var globalAdvice = advice{
	"$input $json $item $items items item $binary $node $": "it is n8n's; here the parsed body is r.json, and r.setBody changes it",
	"$env $vars process":                                     "put the value under the route's config, and read it with cfg.get",
	"$getWorkflowStaticData":                                 `keep values between requests in a store: require("kv:NAME")`,
	"$now $today DateTime moment":                            useDate,
	"$http axios XMLHttpRequest":                             useFetch,
	"addHandler module exports":                              "no handler is called for you; " + howToWrite,
	"request req event payload body headers input inputData": "the request is r, with r.json, r.body and r.headers",
	"response res output callback":                           "reply with r.answer, or change the event with r.setBody",
	"setTimeout setInterval setImmediate clearTimeout clearInterval": "a function cannot sleep; " +
		"to limit a fetch, give it signal: AbortSignal.timeout(ms)",
	"AbortController":    "to limit a fetch, give it signal: AbortSignal.timeout(ms)",
	"FormData Blob File": "send text, a Buffer or URLSearchParams",
	"Request":            "give fetch the URL and its options",
	"Response":           "reply with r.answer, or with r.setResponseStatus and r.setResponseBody",
	"queueMicrotask":     "use await",
	"performance":        "use Date.now()",
	"window self":        "use globalThis",
}

var moduleAdvice = advice{
	"http https axios node-fetch undici got request": useFetch,
	"luxon moment dayjs date-fns":                    useDate,
	"crypto-js":                                      `use require("crypto")`,
	"uuid":                                           "use crypto.randomUUID()",
	"qs":                                             "use URLSearchParams",
	"zlib":                                           "r.body already has any gzip undone",
	"util":                                           "TextEncoder, TextDecoder and structuredClone are globals",
	"fs path os child_process":                       `functions reach no file or process; keep values in a store: require("kv:NAME")`,
}

var cryptoAdvice = advice{
	"createVerify createSign verify sign createPublicKey createPrivateKey createSecretKey " +
		"createCipheriv createDecipheriv publicEncrypt privateDecrypt pbkdf2 pbkdf2Sync scrypt scryptSync hkdfSync": useVerify,
}

func notDefined(name string) string {
	return name + " is not defined; " + cmp.Or(globalAdvice.on(name), "check the spelling, or declare it with const")
}

func noModule(name string) error {
	return fmt.Errorf("there is no module %.60q; %s", name, cmp.Or(moduleAdvice.on(strings.TrimPrefix(name, "node:")),
		`a store is "kv:NAME", and a file of your own is "./name.js"`))
}

func memberAdvice(api *runtime.Module, name string) string {
	if api == runtime.Crypto {
		return cmp.Or(cryptoAdvice.on(name), seeManual)
	}
	return seeManual
}

// withAdvice adds what to use to goja's message about something that is not there.
func withAdvice(message string, code *outline) string {
	const prefix = "ReferenceError: "
	switch name, found := strings.CutSuffix(strings.TrimPrefix(message, prefix), " is not defined"); {
	case message == "TypeError: Dynamic object is not callable":
		return "TypeError: an object is not a function; leave out the (), as in r.json"
	case found && slices.Contains(code.declared, name):
		return message + "; a function is known only between the braces that it is written in, so move it to the top level"
	case found && globalAdvice.on(name) != "":
		return prefix + notDefined(name)
	}
	if name, found := strings.CutPrefix(message, "TypeError: Object has no member "); found {
		if text := cmp.Or(cryptoAdvice.on(strings.Trim(name, "'")), methodAdvice.on(strings.Trim(name, "'"))); text != "" {
			return message + "; " + text
		}
	}
	return message
}

var methodAdvice = advice{
	"fromAsync":                      "use a for await loop",
	"httpRequest":                    useFetch,
	"formatRange formatRangeToParts": "format each end by itself",
	"swap16 swap32 swap64":           "use a DataView",
	"time timeEnd":                   "use Date.now() and console.log",
	"group groupEnd":                 "use console.log",
}
