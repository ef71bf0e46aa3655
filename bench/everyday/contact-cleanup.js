// Send the CRM a tidy contact.
const { id, first_name, last_name, email, phone, source = "website" } = JSON.parse(r.body)
if (!email || !email.includes("@")) return r.stopForwarding("no email")
if (r.dedupe(id)) return
r.setBody({
  name: `${first_name} ${last_name}`.trim(),
  email: email.trim().toLowerCase(),
  phone: phone.replace(/[^\d+]/g, ""),
  source,
})
