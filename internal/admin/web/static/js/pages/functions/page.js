import { get, withQuery } from "../../lib/api.js";
import { h, redrawing } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { highlight } from "../../lib/highlight.js";
import { here } from "../../router.js";
import { codeView } from "../../ui/code.js";
import { copyButton, linkRow } from "../../ui/controls.js";
import { notice, poll } from "../../ui/feedback.js";
import { card, empty, pageHead } from "../../ui/layout.js";
import { sideList } from "../../ui/side.js";
import { eventLink, eventsHref } from "../../ui/status.js";
import { fromNow } from "../../ui/time.js";
import { routeHref } from "../routes/links.js";
import { exactSource, pathOf, playground } from "./playground.js";

/** @type {import("../../router.js").Page} */
export async function functionsPage(visit) {
  const { params, signal, session } = visit;
  /** @type {Api.List<Api.Function>} */
  const { items } = await get("/functions", signal);
  const head = pageHead("Functions", "Each route runs its functions in order, on every request.");
  const ofRoute = items.filter((f) => f.route === (params.route ?? items[0].route));
  const chosen = ofRoute.find((f) => [f.name, `./${f.name}`].includes(params.name ?? "")) ?? ofRoute.find((f) => !f.built_in) ?? ofRoute[0];
  /** @type {{name: string, troubled: boolean, functions: Api.Function[]}[]} */
  const routes = [];
  for (const f of items) {
    if (f.index === 0) routes.push({ name: f.route, troubled: f.route_errors > 0, functions: [] });
    routes.at(-1)?.functions.push(f);
  }
  const current = routes.find(({ name }) => name === chosen?.route);
  const side = sideList({ label: "Functions", find: "Find a route" }, routes, current, ({ name, troubled, functions }) => [
    h("p", "side-title", name, troubled && h("span", "tally", count(functions[0].route_errors, "error"))),
    functions.map((f) =>
      h(
        "a",
        { href: hrefOf(f, params), "aria-current": f === chosen && "true" },
        h("span", "", f.name),
        f.built_in && h("span", "muted", "built-in"),
      ),
    ),
  ]);
  if (!chosen) {
    const advice = [
      "Every request is delivered as it comes. To stop duplicates, add a function to ",
      h("a", { href: params.route ? routeHref(params.route) : "/routes" }, params.route ? "the route" : "a route"),
      ".",
    ];
    const none = h(
      "div",
      "card",
      empty(params.route ? `${params.route} has no functions` : "No route has a function", advice),
    );
    return [head, items.length > 0 ? h("div", "with-side", side, none) : none];
  }
  /** @type {Api.Function} */
  const whole = await get(pathOf(chosen), signal);
  const playing = params.view === "playground" && session.access === "full";
  const tabs =
    session.access === "full" &&
    linkRow("View", [
      { text: "Source", href: here({ view: "" }), current: !playing },
      { text: "Playground", href: here({ view: "playground" }), current: playing },
      { text: "The route's settings", href: routeHref(chosen.route), current: false },
    ]);
  const warning = h("div", { role: "alert" });
  const content = h("div", "", playing && (await playground(whole, visit)));
  const drawWarning = redrawing(warning, notReloaded);
  const drawSource = redrawing(content, (/** @type {Api.Function} */ f) => source(f, session));
  /** @param {Api.Function} f */
  function draw(f) {
    drawWarning(f.reload_error ?? "");
    if (!playing) drawSource(f);
  }
  draw(whole);
  poll(signal, 3000, async () => draw(await get(pathOf(chosen), signal)));
  return [head, h("div", "with-side", side, h("div", "", tabs, h("div", "stack", warning, content)))];
}

/** @param {string} cause */
const notReloaded = (cause) =>
  cause && notice("bad", "Your last edit is not in use. This is the version from before it.", h("pre", "quoted", cause));

/**
 * @param {Api.Function} f
 * @param {import("../../router.js").Visit["params"]} params
 */
const hrefOf = (f, { route, view, event }) =>
  withQuery("/functions", { route: f.route, name: f.name, view, event: f.route === route && event });

/**
 * @param {Api.Function} f
 * @param {Api.Session} session
 */
function source(f, session) {
  const lines = highlight(f.source ?? "", f.language);
  const errors = f.errors ?? [];
  /** @param {Api.FunctionError} error */
  const lineOf = (error) => (error.outdated || error.line > lines.length ? 0 : error.line);
  /** @param {Api.FunctionError[]} found */
  const notes = (found) =>
    found.length > 0 &&
    found.map((error) => {
      const tryIt = withQuery("/functions", { route: f.route, name: f.name, view: "playground", event: error.event });
      return h(
        "div",
        "line-note",
        error.outdated && h("p", "muted", "From an earlier version of this function:"),
        h("p", "mono", error.message),
        h(
          "p",
          "dotted",
          h("span", "", `${count(error.count, "time")}, last `, fromNow(error.at)),
          eventLink(error.event, "Open the event"),
          session.access === "full" && h("a", { href: tryIt }, "Try a fix on it"),
        ),
      );
    });
  const mayCopy = !f.masked || session.access === "full";
  const failed =
    f.route_errors > 0 && h("a", { href: eventsHref({ route: f.route, status: "error" }) }, "Events with errors");
  return card(
    f.name,
    [failed, f.masked && "Credentials masked", mayCopy && copyButton("the source", () => exactSource(f))],
    notes(errors.filter((error) => lineOf(error) === 0)),
    h(
      "div",
      "whole",
      codeView("Source", lines, { noteAt: (line) => notes(errors.filter((error) => lineOf(error) === line)) }),
    ),
  );
}
