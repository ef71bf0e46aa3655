// The warehouse wants only the lines that it has to pack.
const order = JSON.parse(r.body)
const items = order.items
  .filter((item) => item.requires_shipping && item.quantity > 0)
  .map(({ sku, quantity, price }) => ({ sku, quantity, total: Math.round(quantity * price * 100) / 100 }))
if (items.length === 0) return r.stopForwarding("nothing to ship")
if (r.dedupe(["order", order.id], "30d")) return
r.setBody(JSON.stringify({ ...order, items, item_count: items.length }))
