import { get, isCancelled } from "../../lib/api.js";
import { h, replace } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { button } from "../../ui/controls.js";
import { poll, problem, progressBar } from "../../ui/feedback.js";
import { moment } from "../../ui/time.js";
import { filterOf } from "./filters.js";
import { nothingFound } from "./nothing.js";
import { eventTable } from "./table.js";

const pageSize = 50;
const maxNamedEvents = 200;

/**
 * The events that the URL selects. A list that an index answers is live; one that has to read bodies shows its progress,
 * keeps the events that it found up to date, and says when there are newer matches.
 * @param {import("../../router.js").Visit} visit
 * @param {(matched: Api.Events["matched"], any: boolean) => void} drawn
 */
export function eventList({ params, signal }, drawn) {
  const query = { ...filterOf(params), limit: pageSize };
  const rows = eventTable(params.search?.trim() || params.q);
  const status = h("div", { class: "list-status", role: "status" });
  const newer = h("div", { class: "list-status", role: "status" });
  const foot = h("div");
  const liveSwitch = button("Live", () => setLive(!live), { class: "live", hidden: true });
  /** @type {Api.Event[]} */
  let events = [];
  /** @type {Api.Events} */
  let page = { items: [], next: "" };
  let searchedAt = "";
  let checkedAt = "";
  let live = true;

  /** @param {boolean} on */
  function setLive(on) {
    live = on;
    liveSwitch.ariaPressed = String(on);
    liveSwitch.textContent = on ? "Live" : "Not live";
  }

  function drawRows() {
    rows.show(events);
    drawn(page.matched, events.length > 0);
    liveSwitch.hidden = Boolean(page.progress);
  }

  function drawEnd() {
    const older = button(page.progress ? "Find more" : "Show older", () => {
      setLive(false);
      return loadMore();
    });
    older.dataset.more = "";
    const none = events.length === 0 && !page.next;
    replace(status, !none && explain(page, events.length, searchedAt), page.progress && again());
    replace(foot, none ? nothingFound(params) : page.next && h("div", "card-foot", older));
  }

  /** Goes on until it has another page of events, reaches the end or is stopped. */
  async function loadMore() {
    const stopping = new AbortController();
    const stop = button("Stop", () => stopping.abort(), "small");
    const meter = h("div", { class: "row", "aria-live": "off" }, progressBar("Search"), "Looking…");
    const wanted = events.length + pageSize;
    replace(status, meter, stop);
    try {
      do {
        page = await get("/events", AbortSignal.any([signal, stopping.signal]), { ...query, cursor: page.next });
        events = [...events, ...page.items];
        searchedAt ||= page.as_of ?? "";
        checkedAt ||= page.as_of ?? "";
        drawRows();
        if (page.progress) replace(meter, progressBar("Search", page.progress), searched(page, events, "Looking"));
      } while (page.next && events.length < wanted);
      drawEnd();
    } catch (error) {
      setLive(false);
      const stopped = ["Stopped. ", searched(page, events, "Looked")];
      replace(status, isCancelled(error) ? h("span", "", stopped) : problem(error));
      replace(foot, h("div", "card-foot", button(isCancelled(error) ? "Go on searching" : "Try again", loadMore)));
    }
  }

  const again = () =>
    button(
      "Search again",
      () => {
        [page, events, searchedAt, checkedAt] = [{ items: [], next: "" }, [], "", ""];
        replace(newer);
        return loadMore();
      },
      "small",
    );

  async function refreshSearch() {
    const before = events;
    const ids = before.slice(0, maxNamedEvents).map((event) => event.id);
    /** @type {Api.Event[]} */
    const current = ids.length > 0 ? (await get("/events", signal, { ids: ids.join(",") })).items : [];
    if (events !== before) return;
    const byID = new Map(current.map((event) => [event.id, event]));
    events = before.map((event) => ({ ...(byID.get(event.id) ?? event), match: event.match }));
    drawRows();
    if (newer.hasChildNodes() || params.until || !checkedAt) return;
    /** @type {Api.Events} */
    const later = await get("/events", signal, { ...query, since: checkedAt });
    if (!checkedAt) return;
    checkedAt = later.as_of ?? "";
    if (later.items.some((event) => !byID.has(event.id))) replace(newer, "Newer events match.", again());
    else if (later.next) replace(newer, "Many events have arrived since this search.", again());
  }

  async function refresh() {
    if (page.progress) return refreshSearch();
    if (!live) return;
    /** @type {Api.Events} */
    const latest = await get("/events", signal, query);
    if (!live) return;
    const shown = new Set(events.map((event) => event.id));
    const fresh = latest.items.filter((event) => !shown.has(event.id)).length;
    const held = fresh > 0 && rows.inUse(); // rows must not slide away under a pointer that is about to click
    liveSwitch.textContent = held ? `Live · ${fresh}${fresh === pageSize ? "+" : ""} new` : "Live";
    if (held || JSON.stringify(latest.items) === JSON.stringify(events)) return;
    [page, events] = [latest, latest.items];
    drawRows();
    drawEnd();
  }

  setLive(true);
  const loaded = loadMore();
  poll(signal, 2000, refresh);
  return { element: h("div", "card", newer, status, rows.element, foot), liveSwitch, loaded };
}

/**
 * @param {Api.Events} page
 * @param {Api.Event[]} events
 * @param {"Looking" | "Looked"} verb
 */
function searched({ progress, inside_words }, events, verb) {
  if (!progress) return "";
  const extent = `${number(progress.done)} of about ${count(progress.total, "event")}.`;
  if (!inside_words) return `Searched ${extent}`;
  const whole = events.filter((event) => event.match?.whole_word).length;
  const found = whole === 0 ? "No event has it" : `${count(whole, "event has", "events have")} it`;
  return `${found} as a whole word. ${verb} inside longer words: ${extent}`;
}

/**
 * Says how a search was understood, and how far it went.
 * @param {Api.Events} page
 * @param {number} found
 * @param {string} at
 */
function explain({ matched, progress, next }, found, at) {
  if (matched === "id") return "The event with this ID.";
  const matches = count(found, "match", "matches");
  const extent = next ? `${matches} so far` : `${matches} in ${count(progress?.done ?? 0, "event")}`;
  return progress && h("span", "", `${extent}, as of `, moment(at), ".");
}
