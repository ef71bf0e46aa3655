import { h, replace } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { searchBox } from "./controls.js";

const atOnce = 100;

/**
 * The links beside a page. Of very many, it draws the current one and the first, under a box that narrows them.
 * Those in trouble then lead.
 * @template {{name: string, troubled?: boolean}} T
 * @param {{label: string, find: string}} words
 * @param {T[]} entries
 * @param {T | undefined} current
 * @param {(entry: T) => import("../lib/dom.js").Child} draw
 */
export function sideList({ label, find }, entries, current, draw) {
  if (entries.length <= atOnce) return h("nav", { class: "side", "aria-label": label }, entries.map(draw));
  const ranked = entries.toSorted((a, b) => Number(b.troubled ?? false) - Number(a.troubled ?? false));
  const links = h("div");
  /** @param {string} text */
  function narrow(text) {
    const wanted = text.trim().toLowerCase();
    const found = ranked.filter(({ name }) => name.toLowerCase().includes(wanted));
    const shown = found.slice(0, atOnce);
    if (!wanted && current && !shown.includes(current)) shown.unshift(current);
    replace(links, shown.map(draw), h("p", "side-title", `${number(shown.length)} of ${number(entries.length)}`));
  }
  const box = searchBox({ name: "side", label: find }, narrow);
  box.addEventListener("input", () => narrow(box.querySelector("input")?.value ?? ""));
  narrow("");
  return h("nav", { class: "side", "aria-label": label }, box, links);
}
