import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, shownName } from "../../lib/format.js";
import { here, navigate } from "../../router.js";
import { asOptions, linkRow, searchBox, select } from "../../ui/controls.js";
import { icon } from "../../ui/icons.js";
import { periodSelect } from "../../ui/period.js";
import { needsAttention, statuses } from "../../ui/status.js";

/** @typedef {import("../../router.js").Visit["params"]} Params */

/**
 * @param {Params} params
 * @returns {Api.EventFilter}
 */
export const filterOf = ({ route, status, reason, key, q, search, since, until }) => ({
  route,
  status,
  reason,
  key,
  q,
  search,
  since,
  until,
});

/**
 * How many events of the chosen routes need attention.
 * @param {Api.EventFilter} filter
 * @param {AbortSignal} signal
 */
export async function countTroubled({ route }, signal) {
  /** @type {Api.Counts} */
  const { unknown, failed, error } = await get("/counts", signal, { route });
  return unknown + failed + error;
}

/**
 * The lists that people come for, one click away.
 * @param {Api.EventFilter} filter
 * @param {number} troubled
 */
export function views(filter, troubled) {
  const all = [
    { text: "All" },
    { text: ["Needs attention", troubled > 0 && h("span", "tally", number(troubled))], status: needsAttention },
    { text: "Pending", status: "pending" },
    { text: "Failed", status: "failed" },
    { text: "Duplicates", status: "duplicate" },
    { text: "Filtered", status: "filtered" },
    { text: "Refused", status: "refused" },
  ];
  return linkRow(
    "Views",
    all.map(({ text, status }) => ({
      text,
      href: here({ status, reason: "" }),
      current: status === filter.status && !filter.reason,
    })),
  );
}

/**
 * @param {Params} params
 * @param {Api.RouteName[]} routes
 */
export function filterBar(params, routes) {
  /** @param {import("../../lib/api.js").Query} changes */
  const change = (changes) => navigate(here(changes));
  const statusOptions = Object.entries(statuses).map(([status, { label }]) => /** @type {const} */ ([status, label]));
  const reasons = asOptions(["duplicate", "signature", "filter"]);
  const label = "Order number, key, event ID or any other text";
  return h(
    "div",
    "filters",
    searchBox({ name: "search", label, value: params.search ?? params.q }, (text) =>
      change({ search: text.trim(), q: "" }),
    ),
    select("Route", [["", "All routes"], ...asOptions(routes.map((route) => route.name))], params.route, (route) =>
      change({ route }),
    ),
    select(
      "Status",
      [["", "Any status"], [needsAttention, "Needs attention"], ...statusOptions, ["rejected", "All that were stopped"]],
      params.status,
      (status) => change({ status, reason: "" }),
    ),
    (params.status === "rejected" || params.reason) &&
      select("Reason", [["", "Any reason"], ...reasons], params.reason, (reason) => change({ reason })),
    periodSelect(params, [["", "Any time"]]),
    params.key &&
      h(
        "a",
        { class: "button chip", href: here({ key: "" }), "aria-label": `Remove the filter on ${shownName(params.key)}` },
        h("span", "", `Key: ${shownName(params.key)}`),
        icon("close"),
      ),
  );
}
