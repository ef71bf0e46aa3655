-- Tell the workflow where each parcel was seen last.
local update = r.RequestJSON
local places = {}
for _, parcel in ipairs(update.data.shipment.parcels) do
  local latest
  for _, scan in ipairs(parcel.tracking.scans) do
    if not latest or scan.time > latest.time then latest = scan end
  end
  places[#places + 1] = parcel.code:upper() .. "=" .. latest.location.address.country
end
r:SetRequestHeader("X-Parcels", table.concat(places, ","))
r:Dedupe({ "tracking", update.id }, "14d")
