const event = JSON.parse(r.body)
if (r.dedupe(event.id)) return
event.data.object.checked = true
delete event.created
r.setBody(JSON.stringify(event))
