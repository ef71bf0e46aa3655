// Keep the questions that were answered, and leave out the form's own fields.
const form = r.json
if (r.dedupe(["survey", form.id])) return
const answers = Object.entries(form)
  .filter(([key, value]) => key.startsWith("q") && value !== "" && value !== null)
  .map(([key, value]) => [key.replace(/^q\d+_/, ""), typeof value === "string" ? value.trim() : value])
r.setBody({ submission: form.id, answers: Object.fromEntries(answers) })
