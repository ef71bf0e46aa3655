// Add up a statement by category, largest first.
const statement = JSON.parse(r.body)
if (r.dedupe(["statement", statement.id], "60d")) return
const totals = {}
statement.transactions.forEach((t) => {
  if (t.pending) return
  totals[t.category] = (totals[t.category] || 0) + parseFloat(t.amount)
})
const categories = Object.keys(totals)
  .map((name) => ({ name, total: +totals[name].toFixed(2) }))
  .sort((a, b) => b.total - a.total)
r.setBody({ account: statement.account, categories })
