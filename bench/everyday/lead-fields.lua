-- Trim every answer, drop the empty ones, and write the names in snake case.
local json = require("json")
local lead = json.decode(r.RequestBody)
local seen = require("kv:leads")
if seen.has("lead:" .. lead.id) then return r:StopForwarding() end
seen.set("lead:" .. lead.id, true, "7d")

local clean = {}
for name, value in pairs(lead) do
  if type(value) == "string" then value = value:match("^%s*(.-)%s*$") end
  if value ~= "" then clean[(name:lower():gsub("%s+", "_"))] = value end
end
r:SetRequestBody(json.encode(clean))
