-- Add the total and the peak to a month of meter readings.
local json = require("json")
local meter = json.decode(r.RequestBody)
if r:Dedupe({ meter.serial, meter.id }) then return end

local total, peak = 0, 0
for i = 1, #meter.kwh do
  total = total + meter.kwh[i]
  peak = math.max(peak, meter.kwh[i])
end
meter.total, meter.peak = math.floor(total + 0.5), peak
r:SetRequestBody(json.encode(meter))
