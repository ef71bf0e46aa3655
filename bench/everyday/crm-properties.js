// Flatten the CRM's properties into one row for a spreadsheet.
const deal = JSON.parse(r.body)
if (r.dedupe(deal.id)) return
const row = { id: deal.id }
for (const [name, property] of Object.entries(deal.properties)) {
  if (name.startsWith("hs_") || property.value == null) continue
  row[name] = property.value
}
r.setBody(JSON.stringify(row))
