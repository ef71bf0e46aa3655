const event = JSON.parse(r.body)
const due = event.data.object.lines.reduce((cents, line) => cents + line.amount * line.quantity, 0)
if (due === 0) return r.stopForwarding("nothing is due")
r.dedupe(event.id)
