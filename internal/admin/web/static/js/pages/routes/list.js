import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { isFull } from "../../lib/rights.js";
import { icon } from "../../ui/icons.js";
import { code, empty, pageHead, table } from "../../ui/layout.js";
import { badge, eventLink } from "../../ui/status.js";
import { fromNow } from "../../ui/time.js";
import { senderChooser } from "../setup/senders.js";
import { unsavedDrafts } from "./draft.js";
import { routeFinder } from "./finder.js";
import { newRouteHref, routeHref } from "./links.js";

/** @param {"primary" | "small"} look */
export const addRouteButton = (look) => h("a", { class: `button ${look}`, href: newRouteHref }, icon("plus"), "Add a route");

/**
 * What a server with no routes shows.
 * @param {import("../../router.js").Visit} visit
 */
export async function firstRun({ session, signal }) {
  if (isFull(session)) return senderChooser(await get("/builtins", signal), true);
  const advice = "Someone who has the full token can add one.";
  return [pageHead("Routes", ""), h("div", "card", empty("There are no routes yet", advice))];
}

/** @type {import("../../router.js").Page} */
export async function routesPage(visit) {
  const unsaved = unsavedDrafts();
  /** @type {import("../../ui/layout.js").Column<Api.Route>[]} */
  const columns = [
    {
      title: "Route",
      cell: ({ name, broken }) =>
        h(
          "span",
          "row",
          h("a", { class: "strong", href: routeHref(name) }, name),
          broken && badge({ label: "Does not run", tone: "bad", icon: "bad" }),
          unsaved.some((draft) => draft.split("/")[0] === name) && h("span", "badge", "Unsaved changes"),
        ),
    },
    { title: "Functions", cell: ({ functions }) => functions?.join(", ") },
    { title: "Goes to", cell: ({ destinations = [] }) => destinations.map(({ url }) => h("div", "", code(url))) },
    { title: "Last event", cell: ({ last_event: last }) => last && eventLink(last.id, fromNow(last.received_at)), class: "nowrap" },
    { title: "Kept", cell: ({ origin, version }) => (origin === "file" ? "In the file" : `Version ${version}`), class: "nowrap" },
  ];
  const finder = routeFinder(visit, {
    /** @type {(query: {find: string, first: number}) => Promise<Api.Routes>} */
    ask: (query) => get("/routes", visit.signal, { ...query, configured: true }),
    routesOf: ({ items }) => items,
    draw: (routes) => table("stacked", columns, routes),
  });
  if ((await finder.refresh()).total === 0) return firstRun(visit);
  return [
    pageHead("Routes", "Each is a URL that you give to a sender.", finder.box, isFull(visit.session) && addRouteButton("primary")),
    h("div", "card", finder.list),
  ];
}
