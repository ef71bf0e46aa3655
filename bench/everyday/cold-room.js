// Summarise an hour of readings, and flag a room that got too warm.
const { id, device, readings } = r.json
if (r.dedupe([device.serial, id])) return
const max = Math.max(...readings)
const average = readings.reduce((a, b) => a + b, 0) / readings.length
r.setBody({ device: device.label, max, average: Number(average.toFixed(2)), alarm: readings.filter((t) => t > 8).length > 10 })
