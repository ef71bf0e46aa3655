r.split(r.json.map((item) => ({ key: item.id, body: item })))
