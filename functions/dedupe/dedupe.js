// Any sender: drops repeats of the headers, query parameters and body fields that config.dedupe names, or of the body.
//
//   dedupe: { headers: X-Topic, fields: [order.id, status] }   all of these must be the same
//   dedupe: { ignore: [sent_at, items.*.attempt] }             the whole body, but for these

/** @typedef {string | string[]} Names */
/** @type {{headers?: Names, query?: Names, fields?: Names, ignore?: Names, ttl?: hookonce.Duration}} */
const settings = cfg.get("dedupe") ?? {}

/** @param {Names | undefined} names */
const list = (names) => (Array.isArray(names) ? names : names == null ? [] : [names])

/** @type {(value: any, name: string) => any} */
const child = (value, name) => (value && typeof value === "object" && Object.hasOwn(value, name) ? value[name] : undefined)

/** @param {string[]} values Of a form field or query parameter: two requests may differ in the second. */
const oneOrAll = (values) => (values.length > 1 ? values : values[0])

const type = r.headers["Content-Type"]?.toLowerCase() ?? ""
const urlencoded = type.includes("x-www-form-urlencoded")
const multipart = type.startsWith("multipart/") && r.comparableBody !== r.body

/** @param {string} path */
const field = (path) => {
  if (r.json !== undefined) return child(r.json, path) ?? path.split(".").reduce(child, r.json)
  if (urlencoded && Object.hasOwn(r.RequestFormData, path)) return oneOrAll(r.RequestFormData[path])
  /** @type {(value: any, name: string) => any} XML cannot show that a lone element is the first of a list. */
  const element = (value, name) => (name === "0" && !Array.isArray(value) ? value : child(value, name))
  if (r.xml !== undefined) return path.split(".").reduce(element, r.xml)
  return urlencoded ? oneOrAll(new URLSearchParams(r.body).getAll(path)) : r.formData[path]
}

/** @param {string[]} ignored */
const bodyWithout = (ignored) => {
  /** @type {(value: any, path: string[]) => void} */
  const remove = (value, [name, ...rest]) => {
    if (!value || typeof value !== "object") return
    const mayBeLoneElement = r.json === undefined && !Array.isArray(value) && rest.length > 0
    if (mayBeLoneElement && (name === "*" || name === "0")) remove(value, rest)
    for (const each of name === "*" ? Object.keys(value) : [name]) {
      if (rest.length > 0) remove(child(value, each), rest)
      else if (child(value, each) !== undefined) delete value[each]
    }
  }
  if (r.json !== undefined || r.xml !== undefined) {
    const body = JSON.parse(r.json !== undefined ? r.body : JSON.stringify(r.xml))
    for (const path of ignored) remove(body, child(body, path) === undefined ? path.split(".") : [path])
    return JSON.stringify(body)
  }
  if (!urlencoded && !multipart) return r.body
  const kept = r.comparableBody.split("&").filter((pair) => !ignored.some((name) => new URLSearchParams(pair).has(name)))
  return kept.join("&")
}

const GARBLED = "\uFFFD" // bytes that are not UTF-8 all read as this, which would make different requests look equal

/** @type {any[]} */
const chosen = []
if (settings.headers != null) for (const name of list(settings.headers)) chosen.push(r.headers[name])
if (settings.query != null) {
  for (const name of list(settings.query)) chosen.push(oneOrAll(new URLSearchParams(r.rawQuery).getAll(name)))
}
if (settings.fields != null) for (const path of list(settings.fields)) chosen.push(field(path))

/** @param {string} body */
const hashWith = (body) => crypto.sha256([r.method, " ", r.rawQuery, "\n", body])

/** @param {string} [whole] Is hashed in place of the comparable body. */
const key = (whole) => {
  if (chosen.length === 0) {
    const ignored = list(settings.ignore)
    const asItIs = ignored.length === 0 || r.comparableBody.includes(GARBLED)
    return ["dedupe", hashWith(whole ?? (asItIs ? r.comparableBody : bodyWithout(ignored)))]
  }
  /** @type {hookonce.KeyPart[]} */
  const parts = ["dedupe"]
  for (const value of chosen) {
    const text = typeof value === "object" ? JSON.stringify(value) : String(value)
    if (value === null || value === undefined || text === "{}" || text === "[]") parts.push(undefined)
    else if (text.includes(GARBLED)) parts.push(hashWith(whole ?? r.comparableBody))
    else parts.push(typeof value === "object" || text.length > 200 ? crypto.sha256(text) : text)
  }
  return parts
}

const ttl = settings.ttl ?? cfg.seconds("ttl", "7d")
// After a change of settings, order 1042 must not stop event 1042.
const named = `${String(settings.headers ?? "").toLowerCase()};${settings.query ?? ""};${settings.fields ?? ""}`
const kind = chosen.length > 0 ? named : undefined
// Version 0.1.0 hashed a boundary, and all of XML.
if (settings.ignore && r.xml !== undefined) return r.dedupe(key(), ttl, { perPath: true, kind, formerly: key(r.body) })
if (!multipart) return r.dedupe(key(), ttl, { perPath: true, kind })

// r.formData has only a field's first value, and two requests may differ in the second.
const parts = new URLSearchParams(r.comparableBody)
r.dedupe(key(), ttl, {
  perPath: true,
  kind,
  scope: list(settings.fields).map((name) => parts.getAll(name).slice(1).join()),
  formerly: key(r.body),
})
