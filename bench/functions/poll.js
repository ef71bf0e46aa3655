const run = require("kv:polls").incr("runs")
for (let i = 0; i < cfg.get("count"); i++) r.emit({ body: { id: `${run}-${i}` } })
