-- List the products that need ordering.
local json = require("json")
local report = json.decode(r.RequestBody)
if r:Dedupe({ "stock", report.id }) then return end

local low = {}
for _, product in ipairs(report.products) do
  if product.on_hand - product.reserved < product.minimum then
    table.insert(low, { sku = product.sku, order = product.minimum * 2 - product.on_hand })
  end
end
if #low == 0 then return r:StopForwarding("nothing is low") end
r:SetRequestBody(json.encode({ warehouse = report.warehouse, low = low }))
