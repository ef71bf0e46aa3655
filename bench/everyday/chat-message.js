// Pass on text messages, with the sender's name, and ignore read receipts.
const body = JSON.parse(r.body)
const change = body.entry?.[0]?.changes?.find((c) => c.field === "messages")?.value
const message = change?.messages?.[0]
if (!message || message.type !== "text") return r.stopForwarding("not a text")
if (r.dedupe(body.id, "1d")) return
const contact = change.contacts.find((c) => c.wa_id === message.from)
r.setBody({ from: message.from, name: contact?.profile?.name ?? "Unknown", text: message.text.body, at: new Date(message.timestamp * 1000).toISOString() })
