-- Raise the priority of tickets that sound urgent, and pick out the invoice number.
local ticket = r.RequestJSON
if r:Dedupe(ticket.id) then return end

local text = (ticket.subject .. " " .. ticket.description):lower()
for _, word in ipairs({ "urgent", "dringend", "refund", "asap" }) do
  if text:find(word, 1, true) then
    ticket.priority = "high"
    break
  end
end
ticket.invoice = text:match("inv%-(%d+)")
r:SetRequestBody(ticket)
