import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { button } from "./controls.js";
import { cells, table } from "./layout.js";

/**
 * A table of one of the API's lists, which grows a page at a time. It is undefined when the list is empty.
 * @template T
 * @param {string} look
 * @param {import("./layout.js").Column<T>[]} columns
 * @param {{path: string, query?: import("../lib/api.js").Query, signal: AbortSignal}} list
 */
export async function pagedTable(look, columns, { path, query, signal }) {
  /** @type {Api.List<T>} */
  let page = await get(path, signal, query);
  if (page.items.length === 0 && !page.next) return undefined;
  const element = table(look, columns, page.items);
  const more = h(
    "div",
    { class: "card-foot", hidden: !page.next },
    button("Show more", showMore, { "data-more": true }),
  );
  async function showMore() {
    page = await get(path, signal, { ...query, cursor: page.next });
    addRows(element, columns, page.items);
    more.hidden = !page.next;
  }
  return h("div", "", element, more);
}

const rowsAtOnce = 100;

/**
 * A table of a list that is all at hand, which also grows a page at a time. A browser takes seconds to replace a thousand rows.
 * @template T
 * @param {string} look
 * @param {import("./layout.js").Column<T>[]} columns
 * @param {T[]} items
 * @param {string} what Such as "tokens". It tells a page's tables apart.
 */
export function longTable(look, columns, items, what) {
  const left = items.slice(rowsAtOnce);
  const element = table(look, columns, items.slice(0, rowsAtOnce));
  const extent = () => `${number(items.length - left.length)} of ${number(items.length)}`;
  const tally = h("span", "muted", extent());
  const more = h("div", "card-foot row spread", tally, button(`Show more ${what}`, showMore, { "data-more": what }));
  function showMore() {
    addRows(element, columns, left.splice(0, rowsAtOnce));
    tally.textContent = extent();
    if (left.length === 0) more.remove();
  }
  return [element, left.length > 0 && more];
}

/**
 * @template T
 * @param {Element} element
 * @param {import("./layout.js").Column<T>[]} columns
 * @param {T[]} items
 */
function addRows(element, columns, items) {
  element.querySelector("tbody")?.append(...items.map((item) => h("tr", "", cells(columns, item))));
}
