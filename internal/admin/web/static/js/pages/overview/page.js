import { get, withQuery } from "../../lib/api.js";
import { h, redrawing } from "../../lib/dom.js";
import { duration, number, size, sum } from "../../lib/format.js";
import { isFull, seesServer } from "../../lib/rights.js";
import { here, reload } from "../../router.js";
import { button, linkRow } from "../../ui/controls.js";
import { notice, poll } from "../../ui/feedback.js";
import { icon } from "../../ui/icons.js";
import { card, pageHead, stat } from "../../ui/layout.js";
import { eventsHref } from "../../ui/status.js";
import { routeFinder } from "../routes/finder.js";
import { routeHref } from "../routes/links.js";
import { addRouteButton, firstRun } from "../routes/list.js";
import { series } from "./chart.js";
import { routeRow } from "./route.js";

const periods = [
  ["6h", "6 hours"],
  ["24h", "24 hours"],
  ["7d", "7 days"],
];
const attentionAtOnce = 12;
const tones = /** @type {const} */ ({ critical: "bad", warning: "warn", info: "info" });

/** @type {import("../../router.js").Page} */
export async function overviewPage(visit) {
  const { params, signal, session } = visit;
  const period = params.period ?? "24h";
  const parts = { attention: h("div"), totals: h("div", "card stats"), storage: h("p", "muted") };
  const drawAttention = attentionList(parts.attention);
  const drawTotals = redrawing(parts.totals, totals);
  const drawStorage = redrawing(parts.storage, storage);
  const finder = routeFinder(visit, {
    /** @param {{find: string, first: number}} query */
    async ask(query) {
      /** @type {Api.Overview} */
      const overview = await get("/overview", signal, { ...query, period });
      drawAttention(overview.attention);
      drawTotals({ history: overview.history, counts: overview.counts });
      if (seesServer(session)) drawStorage(overview.storage);
      return overview;
    },
    routesOf: ({ routes }) => routes,
    draw: (routes) => routes.map((route) => routeRow(route, isFull(session), refresh)),
  });
  /** @type {() => Promise<Api.Overview>} */
  const refresh = finder.refresh;

  const { total, attention: trouble } = await refresh();
  if (total === 0) {
    poll(signal, 3000, async () => (await refresh()).total > 0 && reload());
    parts.attention.className = "narrow";
    return h("div", "stack", trouble.length > 0 && parts.attention, h("div", "", await firstRun(visit)));
  }
  poll(signal, 3000, refresh);
  const links = periods.map(([value, text]) => ({ text, href: here({ period: value }), current: value === period }));
  return [
    pageHead("Overview", "", linkRow("Period", links, "segments")),
    h("div", "stack", parts.attention, parts.totals, card("Routes", [finder.box, isFull(session) && addRouteButton("small")], finder.list), parts.storage),
  ];
}

/**
 * Returns a function that draws what needs attention: the most urgent, until all is asked for.
 * @param {HTMLElement} container
 */
function attentionList(container) {
  /** @type {Api.Attention[]} */
  let all = [];
  let room = attentionAtOnce;
  const drawSome = redrawing(container, (/** @type {{shown: Api.Attention[], left: number}} */ { shown, left }) =>
    attention(shown, left > 0 && h("div", "card-foot", button(`Show ${number(left)} more`, showAll, "small"))),
  );
  function showAll() {
    room = Infinity;
    draw(all);
  }
  /** @param {Api.Attention[]} items */
  function draw(items) {
    all = items;
    drawSome({ shown: all.slice(0, room), left: Math.max(all.length - room, 0) });
  }
  return draw;
}

/**
 * Where to go about something that needs attention.
 * @param {Api.Attention} item
 */
function remedyLink({ kind, route, status }) {
  if (kind === "nodes") return { href: "/nodes", text: "See nodes" };
  if (status) return { href: withQuery("/events", { route, status }), text: "See events" };
  if (!route || !["broken", "clash", "config", "breaker"].includes(kind)) return undefined;
  return { href: withQuery(routeHref(route), { clash: kind === "clash" }), text: "See the route" };
}

/**
 * @param {Api.Attention[]} items
 * @param {import("../../lib/dom.js").Child} more
 */
function attention(items, more) {
  if (items.length === 0)
    return h("div", "all-clear", notice("good", h("span", "strong", "Nothing needs your attention.")));
  return card(
    "Needs attention",
    "",
    h(
      "ul",
      "attention",
      items.map((item) => {
        const link = remedyLink(item);
        return h(
          "li",
          tones[item.severity],
          icon(tones[item.severity]),
          h("p", "", h("span", "strong", item.message), " ", h("span", "muted", item.remedy)),
          link && h("a", { href: link.href }, link.text, icon("arrow")),
        );
      }),
    ),
    more,
  );
}

/** @param {Pick<Api.Overview, "history" | "counts">} all */
function totals({ history, counts }) {
  const since = history.start; // where the counts begin, so that each opens exactly its events
  /** @param {(typeof series)[number]["name"]} name */
  const total = (name) => sum(history[name]);
  return [
    ...series
      .filter(({ name }) => name !== "runs_saved" || total(name) > 0)
      .map(({ name, label, filter }) => stat(label, number(total(name)), filter && eventsHref({ ...filter, since }), name)),
    stat("Waiting now", number(counts.pending), eventsHref({ status: "pending" })),
  ];
}

/** @param {Api.Storage} room */
function storage(room) {
  const used = `Storage${room.kind === "postgres" ? " in PostgreSQL" : ""}: ${size(room.live)}`;
  return `${used}${room.max ? ` of ${size(room.max)}` : ""}. Finished events are kept for ${duration(room.retention_seconds)}.`;
}
