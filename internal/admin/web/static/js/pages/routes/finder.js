import { h, redrawing } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { here } from "../../router.js";
import { button, searchBox } from "../../ui/controls.js";
import { report } from "../../ui/feedback.js";
import { empty } from "../../ui/layout.js";

export const routesAtOnce = 25;
const fewRoutes = 8;

/**
 * A list of routes that asks for only so many at a time, with a box that narrows it.
 * @template {{total: number, matched: number}} Answer
 * @param {import("../../router.js").Visit} visit
 * @param {object} source
 * @param {(query: {find: string, first: number}) => Promise<Answer>} source.ask
 * @param {(answer: Answer) => Api.Route[]} source.routesOf
 * @param {(routes: Api.Route[]) => import("../../lib/dom.js").Child} source.draw
 */
export function routeFinder({ params }, { ask, routesOf, draw }) {
  let query = { find: params.find ?? "", first: routesAtOnce };
  let [asked, shown] = [0, 0];
  /** @type {Promise<unknown>} */
  let finding = Promise.resolve();
  const rows = h("div");
  const drawRows = redrawing(rows, (/** @type {Api.Route[]} */ routes) =>
    routes.length > 0 ? draw(routes) : empty("No route matches"),
  );
  const tally = h("span", "muted");
  const more = h("div", "card-foot row spread", tally, button("Show more", showMore, { "data-more": true }));
  const box = searchBox({ name: "route", label: "Find a route", value: query.find }, find);
  box.addEventListener("input", () => find(box.querySelector("input")?.value ?? ""));

  /**
   * Asks one question at a time, and skips what has been typed over meanwhile: each looks at every route.
   * @param {string} text
   */
  function find(text) {
    const typed = (query = { find: text.trim(), first: routesAtOnce });
    history.replaceState(history.state, "", here({ find: query.find }));
    finding = finding.then(() => (typed === query ? refresh() : undefined)).catch(report);
  }
  async function showMore() {
    query = { ...query, first: query.first + 2 * routesAtOnce };
    await refresh();
  }
  /** An answer that a later one has overtaken is not drawn. */
  async function refresh() {
    const turn = ++asked;
    const answer = await ask(query);
    if (turn < shown) return answer;
    shown = turn;
    const routes = routesOf(answer);
    drawRows(routes);
    tally.textContent = `${number(routes.length)} of ${number(answer.matched)}`;
    more.hidden = answer.matched <= routes.length;
    box.hidden = answer.total <= fewRoutes && !query.find;
    return answer;
  }
  return { box, list: [rows, more], refresh };
}
