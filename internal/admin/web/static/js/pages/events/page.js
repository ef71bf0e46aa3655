import { get } from "../../lib/api.js";
import { h, redrawing, replace } from "../../lib/dom.js";
import { mayActOnEvents } from "../../lib/rights.js";
import { poll } from "../../ui/feedback.js";
import { pageHead } from "../../ui/layout.js";
import { bulkButtons } from "./bulk.js";
import { erasePersonButton } from "./erase.js";
import { countTroubled, filterBar, filterOf, views } from "./filters.js";
import { jobList } from "./jobs.js";
import { eventList } from "./list.js";

/** How long the page before stays in view while the first events load, which spares a flash of nothing. */
const patience = 300;

/** @type {import("../../router.js").Page} */
export async function eventsPage(visit) {
  const { params, signal, session } = visit;
  const filter = filterOf(params);
  const bulk = h("div", "row");
  const [routes, troubled, jobs] = await Promise.all([get("/route-names", signal), countTroubled(filter, signal), jobList(visit)]);
  const list = eventList(visit, (matched, any) => {
    if (!mayActOnEvents(session) || matched === "id" || !any) return replace(bulk);
    if (!bulk.hasChildNodes()) replace(bulk, bulkButtons(filter, jobs.follow));
  });
  const tabs = h("div");
  const drawTabs = redrawing(tabs, (/** @type {number} */ troubled) => views(filter, troubled));
  drawTabs(troubled);
  poll(signal, 4000, async () => drawTabs(await countTroubled(filter, signal)));
  await Promise.race([list.loaded, new Promise((resolve) => setTimeout(resolve, patience))]);
  return [
    pageHead("Events", "", bulk, session.access === "full" && erasePersonButton(jobs.follow), list.liveSwitch),
    tabs,
    h("div", "stack", filterBar(params, routes.items), jobs.element, list.element),
  ];
}
