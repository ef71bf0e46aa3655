// Skip automatic replies, and tell the workflow which order a mail is about.
const mail = r.json
if (/^(auto(matic)?[- ]?reply|out of office)/i.test(mail.subject)) return r.stopForwarding("automatic reply")
if (mail.headers.some((h) => h.name.toLowerCase() === "auto-submitted")) return r.stopForwarding("automatic reply")
const match = mail.html.match(/order\s*#?(\d{5,})/i)
if (match) r.setHeader("X-Order-Number", match[1])
r.dedupe(mail.id)
