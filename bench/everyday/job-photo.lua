-- Accept only pictures, and send them on without the data URL's prefix.
local json = require("json")
local upload = json.decode(r.RequestBody)
local kind = upload.photo:match("^data:image/(%a+);base64,")
if not kind then return r:StopForwarding("not a picture") end
if r:Dedupe(upload.id) then return end

r:SetRequestBody(json.encode({
  name = string.format("job-%d.%s", upload.job.number, kind),
  data = upload.photo:sub(upload.photo:find(",", 1, true) + 1),
}))
