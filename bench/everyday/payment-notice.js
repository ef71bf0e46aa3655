// Turn a payment into a line for the team's chat.
const payment = r.json
if (!["succeeded", "captured"].includes(payment.status)) return r.stopForwarding("not paid")
if (r.dedupe(["payment", payment.id])) return
const amount = (payment.amount / 100).toFixed(2)
r.setBody({ text: `${payment.customer_name} paid ${amount} ${payment.currency.toUpperCase()} on ${payment.paid_at.split("T")[0]}` })
