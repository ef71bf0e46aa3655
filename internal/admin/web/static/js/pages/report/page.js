import { get, isCancelled, jsonLines, request } from "../../lib/api.js";
import { h, replace } from "../../lib/dom.js";
import { count, formatTime, number } from "../../lib/format.js";
import { here, navigate, reload } from "../../router.js";
import { asOptions, button, download, select } from "../../ui/controls.js";
import { problem, progressBar } from "../../ui/feedback.js";
import { empty, pageHead } from "../../ui/layout.js";
import { periodSelect } from "../../ui/period.js";
import { gaps, reportSections } from "./sections.js";

/** @type {import("../../ui/controls.js").Options} */
const windows = [
  ["1m", "Same body within 1 min"],
  ["10m", "Same body within 10 min"],
  ["1h", "Same body within 1 h"],
  ["24h", "Same body within 24 h"],
];

/** @type {import("../../router.js").Page} */
export async function reportPage({ params, signal }) {
  const query = {
    route: params.route,
    since: params.since ?? "24h",
    until: params.until,
    window: params.window ?? "10m",
  };
  /** @type {Api.List<Api.RouteName>} */
  const { items: routes } = await get("/route-names", signal);
  const stopping = new AbortController();
  const meter = h("div", "row", progressBar("Report"), "Counting…");
  const content = h(
    "div",
    "stack",
    h(
      "div",
      "card list-status",
      meter,
      button("Stop", () => stopping.abort(), "small"),
    ),
  );
  const exports = h("div", "row");
  const lead = h("span", { role: "status" }, "What came of the requests in a period.");

  build(query, AbortSignal.any([signal, stopping.signal]), meter).then(
    ({ report, csv }) => {
      const period = `from ${formatTime(report.since, "minute")} to ${formatTime(report.until, "minute")}`;
      replace(lead, gaps(report).length > 0 ? `What is still kept ${period}.` : `Every request ${period}, accounted for.`);
      /** @param {string} table The byte-order mark tells Excel that it is UTF-8. */
      const saveTable = (table) => save(report, `-${table}.csv`, "text/csv", `\ufeff${csv[table]}`);
      replace(content, gaps(report), reportSections(report, query.route, saveTable));
      replace(
        exports,
        button("Export CSV", () => saveTable("routes")),
        button("Export JSON", () => save(report, ".json", "application/json", JSON.stringify(report, null, 2))),
      );
    },
    (error) =>
      replace(
        content,
        isCancelled(error)
          ? h(
              "div",
              "card",
              empty(
                "The report was stopped",
                "A shorter period or one route is quicker.",
                button("Start again", reload),
              ),
            )
          : problem(error),
      ),
  );

  const filters = h(
    "div",
    "filters",
    periodSelect(query),
    select("Route", [["", "All routes"], ...asOptions(routes.map(({ name }) => name))], query.route, (route) =>
      navigate(here({ route })),
    ),
    select("Possible duplicates", windows, query.window, (window) => navigate(here({ window }))),
  );
  return [pageHead("Report", lead, exports), h("div", "stack", filters, content)];
}

/**
 * @param {import("../../lib/api.js").Query} query
 * @param {AbortSignal} signal
 * @param {HTMLElement} meter
 */
async function build(query, signal, meter) {
  for await (const line of jsonLines(
    await request("GET", "/report", { query: { ...query, format: "ndjson" }, signal }),
  )) {
    const { progress, report, csv = {}, problem } = /** @type {Api.ReportLine} */ (line);
    if (report) return { report, csv };
    if (problem) throw new Error(problem.detail);
    if (progress)
      replace(
        meter,
        progressBar("Report", progress),
        `Read ${number(progress.done)} of about ${count(progress.total, "event")}.`,
      );
  }
  throw new Error("the connection ended before the report did; try again");
}

/**
 * @param {Api.Report} report
 * @param {string} ending Of the file's name.
 * @param {string} type
 * @param {string} content
 */
function save(report, ending, type, content) {
  const url = URL.createObjectURL(new Blob([content], { type }));
  download(url, `hookonce-report-${report.until.slice(0, 10)}${ending}`);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
