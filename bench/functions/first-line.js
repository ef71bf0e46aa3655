const event = JSON.parse(r.body)
if (event.data.object.lines[0].currency !== "eur") return r.stopForwarding("another currency")
r.dedupe(event.id)
