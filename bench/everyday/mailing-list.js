// Import each valid address once.
const list = r.json
if (r.dedupe(["import", list.id])) return
const valid = list.emails.map((email) => email.trim().toLowerCase()).filter((email) => /^[^\s@]+@[^\s@]+\.[^\s@]+$/.test(email))
r.setBody({ ...list, emails: [...new Set(valid)] })
