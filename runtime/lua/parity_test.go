package lua_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/testenv"
	"github.com/hookonce/hookonce/runtime/runtimetest"
)

// The same zone for Go and, without any zone files, for C.
const (
	zone      = "Europe/Berlin"
	posixZone = "CET-1CEST,M3.5.0,M10.5.0/3"
)

func TestMain(m *testing.M) {
	var err error
	if time.Local, err = time.LoadLocation(zone); err != nil {
		panic(err)
	}
	m.Run()
}

// describing defines outcome, which writes exactly what a call returned, or that it failed. It is one line, as each case is.
var describing = strings.Join(strings.Fields(`
	local function show(v)
		if type(v) == "number" then return ("%.17g"):format(v) end
		if type(v) == "string" then return '"' .. v:gsub("[^ -~]", function(c) return "\\" .. c:byte() end) .. '"' end
		if type(v) ~= "table" then return tostring(v) end
		local members = {}
		for k, member in pairs(v) do members[#members + 1] = show(k) .. "=" .. show(member) end
		table.sort(members)
		return "{" .. table.concat(members, ",") .. "}"
	end
	local function outcome(ok, ...)
		local text = ok and "gives" or "fails"
		for i = 1, ok and select("#", ...) or 0 do text = text .. " " .. show((select(i, ...))) end
		return text
	end`), " ")

func calls(cases []string) string {
	source := describing + " local out = {}"
	for _, c := range cases {
		statements, found := strings.CutPrefix(c, "do ")
		if !found {
			statements = "return " + c
		}
		source += " out[#out + 1] = outcome(pcall(function() " + statements + " end));"
	}
	return source + ` out = table.concat(out, "\n")`
}

func requireSameAsLua(t *testing.T, cases []string) {
	t.Helper()
	source := calls(cases)
	lua := exec.Command(testenv.Program(t, "lua5.1"), "-")
	lua.Env, lua.Stdin, lua.Stderr = []string{"TZ=" + posixZone}, strings.NewReader(source+" io.write(out)"), os.Stderr
	output, err := lua.Output()
	require.NoError(t, err)
	result := new(runtimetest.Keys).Run(runtimetest.Chain(t, "f.lua", source+" r:SetResponseBody(out)"), runtimetest.Post(""))
	require.Empty(t, result.Reason)
	want, got := strings.Split(strings.ReplaceAll(string(output), "stdin:", "f.lua:"), "\n"), strings.Split(string(result.Reply.Body), "\n")
	require.Len(t, want, len(cases))
	require.Len(t, got, len(cases))
	for i, c := range cases {
		assert.Equal(t, want[i], got[i], c)
	}
}

func TestEverydayCodeGivesWhatLuaGives(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile("testdata/same.txt")
	require.NoError(t, err)
	var cases []string
	for line := range strings.Lines(string(table)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "# ") {
			cases = append(cases, line)
		}
	}
	require.Greater(t, len(cases), 200)
	requireSameAsLua(t, cases)
}

func TestRandomPatternsFormatsAndTextsGiveWhatLuaGives(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	some := func(least, most int, choices ...string) (text string) {
		for range least + random.IntN(most-least+1) {
			text += choices[random.IntN(len(choices))]
		}
		return text
	}
	piece := func() string {
		return some(1, 1, "a", "b", ".", "%a", "%d", "%S", "[ab]", "[^a]", "[%d(]", "%(", " ") + some(0, 1, "*", "+", "-", "?")
	}
	var cases []string
	for range 400 {
		pattern := some(0, 1, "^", "") + some(1, 4, piece(), piece(), "("+piece()+piece()+")", "()", "%b()", "%f[%w]") + some(0, 1, "$", "")
		text := some(0, 12, "a", "a", "b", "1", " ", "(", ")")
		cases = append(cases, fmt.Sprintf(`{(%q):find(%q, %d)}, (%[1]q):gsub(%[2]q, "<%%0%%1>")`, text, pattern, random.IntN(8)-3))
		format := "%" + some(0, 2, "-", "+", " ", "0", "#") + some(0, 1, "1", "8", "12") + some(1, 1, ".0", ".2", ".9") + some(1, 1, "d", "x", "o", "f", "e", "g")
		cases = append(cases, fmt.Sprintf(`(%q):format(%s)`, format, some(1, 1, "1", "-7", "255", "2.5", "-1234.5678", "123456789")))
	}
	for range 100 {
		text := some(0, 30, "@", "A", "Z", "[", "`", "a", "z", "{", `\193`, `\218`, `\225`, `\250`, "é", "É")
		digits := func() string { return some(0, 7, "0", "1", "3", "7", "9") }
		format := "%" + some(0, 2, "-", "0") + some(0, 1, "3", "12") + some(1, 1, "d", "f", ".f", "..d", "123d", ".123f")
		cases = append(cases, fmt.Sprintf(`("%s"):lower(), ("%[1]s"):upper(), tonumber(%q)`, text, digits()+some(0, 2, ".")+digits()),
			fmt.Sprintf(`(%q):format(%s)`, format, some(1, 1, "0", "-7", "2.5", "-0.001")))
	}
	requireSameAsLua(t, cases)
}

// Lua itself would give one answer here for different or missing values.
func TestWhatWouldMergeEventsIsExactOrFails(t *testing.T) {
	t.Parallel()
	const body = `{"id":820982911946154508,"short":1234567890123456,"at":1700000000.123456,"type":"paid"}`
	for expression, want := range map[string]string{
		`("order:%.0f"):format(e.id)`:           "order:820982911946154508",
		`("%d %x %s"):format(e.id, e.id, e.id)`: "820982911946154508 b64b79bd137620c 820982911946154508",
		`"order:" .. e.short`:                   "order:1234567890123456",
		`tostring(e.at)`:                        "1700000000.123456",
		`tostring(2 ^ 53)`:                      "9007199254740992",
		`#("%s"):format("a\0b")`:                "3",
		`tonumber(e.id)`:                        "keep it as text",
		`tonumber("ffffffffffffffff", 16)`:      "keep it as text",
		`e.id + 0`:                              "keep it as text",
		`e.id % 10`:                             "keep it as text",
		`math.floor(e.id)`:                      "keep it as text",
		`("%g"):format(e.short)`:                "would drop digits of 1234567890123456; use %d or %s",
		`("%d"):format(1e19)`:                   "cannot be written as a whole number",
		`("%d"):format(0 / 0)`:                  "cannot be written as a whole number",
		`table.concat({e.type, e.missing})`:     "item 2 is nil",
		`os.date("%F", e.missing)`:              "number expected, got nil",
		`os.date("%Y-%Q")`:                      "%Q stands for no part of a date",
		`os.date("%-d")`:                        "%- stands for no part of a date",
		`os.time({year = 2024, month = 1, day = 1, hour = "noon"})`: "not a number",
		`("a"):gsub("a", "5%")`: "write %% for a percent sign",
	} {
		chain := runtimetest.Chain(t, "f.lua", "local e = r.RequestJSON\nr:SetResponseBody(tostring(("+expression+")))")
		result := new(runtimetest.Keys).Run(chain, runtimetest.Post(body))
		if result.Reason == "" {
			assert.Equal(t, want, string(result.Reply.Body), expression)
		} else {
			assert.Regexp(t, `^f\.lua:2: `, result.Reason, expression)
			assert.Contains(t, result.Reason, want, expression)
		}
	}
}

func TestPatternsWorkOnMegabytes(t *testing.T) {
	t.Parallel()
	body := "<id>" + strings.Repeat("some words, é\n", 200_000) + "</id>"
	chain := runtimetest.Chain(t, "f.lua", `local body = r.RequestBody
		print(#body:match("<id>(.*)</id>"), #body:match("<id>(.-)</id>"), #body:match("^%s*(.-)%s*$"), #body:match("%b<>(.+)%b<>"),
			select(2, body:gsub("\n", "\r\n")), body:find("</id>$"))`)
	result := new(runtimetest.Keys).Run(chain, runtimetest.Post(body))
	require.Empty(t, result.Reason)
	assert.Equal(t, "3000000 3000000 3000009 3000000 200000 3000005 3000009", result.Steps[0].Console[0].Text)
}
