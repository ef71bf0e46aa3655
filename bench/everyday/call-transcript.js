// Mark calls in which the customer talks of leaving.
const call = r.json
const keywords = ["cancel", "kündigen", "解約", "competitor"]
const said = call.segments.filter((s) => s.speaker === "customer").map((s) => s.text).join(" ").toLowerCase()
r.setHeader("X-At-Risk", String(keywords.some((word) => said.includes(word))))
r.dedupe(["call", call.id])
