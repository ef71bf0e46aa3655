// Add what the calendar workflow needs to a booking.
const event = JSON.parse(r.body)
if (event.type !== "booking.created") return r.stopForwarding("not a new booking")
if (r.dedupe(event.id)) return
const { slot: { start, end }, invitee } = event.payload.booking
const phone = invitee.form.sections.flatMap((section) => section.questions).find((q) => /phone/i.test(q.label))
event.payload.booking.minutes = (new Date(end) - new Date(start)) / 60000
event.payload.booking.invitee.phone = phone ? phone.answer.value : null
r.setBody(event)
