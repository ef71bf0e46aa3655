import { get, isCancelled, withQuery } from "../../lib/api.js";
import { h, replace } from "../../lib/dom.js";
import { number, shownName } from "../../lib/format.js";
import { mayChangeKeys } from "../../lib/rights.js";
import { here } from "../../router.js";
import { button, searchBox } from "../../ui/controls.js";
import { problem } from "../../ui/feedback.js";
import { code, empty, pageHead } from "../../ui/layout.js";
import { sideList } from "../../ui/side.js";
import { pagedTable } from "../../ui/paged.js";
import { eventLink } from "../../ui/status.js";
import { fromNow } from "../../ui/time.js";
import { addKey, openKey } from "./edit.js";
import { keyName } from "./name.js";
import { clearKeys, deleteKey } from "./remove.js";

/** @import { Visit } from "../../router.js" */

/** @type {import("../../router.js").Page} */
export async function kvPage(visit) {
  const { params, signal, session } = visit;
  /** @type {Api.List<Api.Store>} */
  const { items: stores } = await get("/kv", signal);
  const name = params.store ?? stores[0]?.name;
  const head = pageHead(
    "Keys",
    "What your functions remember. While a key exists, events that repeat it are stopped.",
    mayChangeKeys(session) && button("Add a key…", () => addKey(name)),
  );
  if (name === undefined) {
    const advice = ["A store appears when a function first writes to it, as ", code("r.dedupe(key)"), " does."];
    return [head, h("div", "card", empty("No keys yet", advice))];
  }
  const store = stores.find((known) => known.name === name) ?? {
    name,
    keys: 0,
    href: `/kv/${encodeURIComponent(name)}`,
  };
  const side = sideList({ label: "Stores", find: "Find a store" }, stores.includes(store) ? stores : [...stores, store], store, (each) =>
    h(
      "a",
      { href: withQuery("/kv", { store: each.name }), "aria-current": each === store && "true" },
      h("span", "", shownName(each.name)),
      h("span", "muted", number(each.keys)),
    ),
  );
  return [head, h("div", "with-side", side, await keyList(store, visit))];
}

/**
 * @param {Api.Store} store
 * @param {Visit} visit
 */
async function keyList(store, { params, signal, session }) {
  const list = h("div", "card");
  let prefix = params.prefix ?? "";
  let typing = new AbortController();

  async function load() {
    typing.abort();
    typing = new AbortController();
    const source = { path: store.href, query: { prefix }, signal: AbortSignal.any([signal, typing.signal]) };
    try {
      replace(list, (await pagedTable("stacked kv", columns(session), source)) ?? nothing(prefix, session));
    } catch (error) {
      if (!isCancelled(error)) replace(list, h("div", "pad", problem(error)));
    }
  }

  const search = searchBox({ name: "prefix", label: "Keys that start with…", value: shownName(prefix) }, (text) => {
    if (text !== shownName(prefix)) prefix = text;
    history.replaceState(null, "", here({ store: store.name, prefix }));
    void load();
  });
  search.addEventListener("input", () => search.requestSubmit());
  await load();
  const clear = mayChangeKeys(session) && store.keys > 0 && button("Clear keys…", () => clearKeys(store, prefix));
  return h("div", "stack", h("div", "filters", search, clear), list);
}

/**
 * @param {Api.Session} session
 * @returns {import("../../ui/layout.js").Column<Api.Entry>[]}
 */
function columns(session) {
  const mayChange = mayChangeKeys(session);
  /** @param {Api.Entry} entry */
  const buttons = (entry) =>
    entry.href && [
      button(mayChange ? "Edit" : "View", () => openKey(entry, session), {
        class: "quiet small",
        "aria-label": `${mayChange ? "Edit" : "View"} ${entry.key}`,
      }),
      mayChange &&
        button("Delete", () => deleteKey(entry), { class: "quiet small", "aria-label": `Delete ${entry.key}` }),
    ];
  /** @param {Api.Entry} entry */
  const writer = ({ owner }) => (owner ? (session.access === "workflow" ? code(owner) : eventLink(owner)) : "The API");
  return [
    { title: "Key", cell: (entry) => keyName(entry.key), class: "key" },
    { title: "Value", cell: (entry) => h("code", "clipped muted", entry.text), class: "value" },
    { title: "Expires", cell: (entry) => (entry.expires_at ? fromNow(entry.expires_at) : "Never"), class: "nowrap" },
    { title: "Written by", cell: writer, class: "nowrap" },
    { title: "Actions", cell: buttons, class: "actions" },
  ];
}

/**
 * @param {string} prefix
 * @param {Api.Session} session
 */
function nothing(prefix, session) {
  if (!prefix) return empty("This store is empty", "Its keys have expired or were deleted.");
  return empty(
    `No key starts with “${shownName(prefix)}”`,
    "It may have expired, been deleted or be in another store. Letter case counts.",
    session.access !== "workflow" &&
      h("a", { href: withQuery("/events", { search: prefix }) }, "Look for it among the events"),
  );
}
