import { isCancelled, withQuery } from "./lib/api.js";
import { located } from "./lib/base.js";
import { h, replace } from "./lib/dom.js";
import { leavePlace, restorePlace, trackPlace } from "./lib/place.js";
import { problem } from "./ui/feedback.js";

/** @import { Query } from "./lib/api.js" */
/** @import { Child } from "./lib/dom.js" */
/**
 * @typedef {object} Visit
 * @property {Record<string, string | undefined>} params The URL's query.
 * @property {AbortSignal} signal Ends when the person leaves.
 * @property {Api.Session} session
 */
/** @typedef {(visit: Visit) => Promise<Child>} Page */

/** @param {string} to */
export function navigate(to) {
  const href = located(to);
  leavePlace(href);
  history[href === location.pathname + location.search ? "replaceState" : "pushState"](null, "", href);
  show();
}

const show = () => dispatchEvent(new Event("popstate"));

/** Draws the present page afresh, at the same place. */
export function reload() {
  leavePlace();
  show();
}

export const currentParams = () => Object.fromEntries(new URLSearchParams(location.search));

/**
 * The present page with some parameters changed. An empty value removes one.
 * @param {Query} changes
 */
export const here = (changes) => withQuery(location.pathname, { ...currentParams(), ...changes });

/**
 * Shows the page that the URL names, now and whenever it changes, until the signal ends.
 * @param {HTMLElement} main
 * @param {Api.Session} session
 * @param {() => Page} choose
 * @param {AbortSignal} signal
 */
export function route(main, session, choose, signal) {
  let leaving = new AbortController();
  let shownPath = location.pathname;

  async function draw() {
    leaving.abort();
    leaving = new AbortController();
    const visit = { params: currentParams(), signal: leaving.signal, session };
    main.setAttribute("aria-busy", "true");
    const content = await choose()(visit).catch((error) => !isCancelled(error) && failure(error));
    if (visit.signal.aborted) return;
    replace(main, content);
    main.removeAttribute("aria-busy");
    document.title = `${main.querySelector("h1")?.textContent} · hookonce`;
    if (shownPath !== location.pathname) scrollTo(0, 0);
    if (shownPath !== location.pathname || document.activeElement === document.body)
      main.focus({ preventScroll: true });
    shownPath = location.pathname;
    const chosen = main.querySelector(".side [aria-current]");
    if (chosen instanceof HTMLElement) chosen.closest(".side")?.scrollTo(0, chosen.offsetTop - 72);
    if (history.state) await restorePlace(main, visit.signal);
  }

  trackPlace(main, signal);
  signal.addEventListener("abort", () => leaving.abort());
  addEventListener("popstate", draw, { signal });
  addEventListener("click", followLink, { signal });
  void draw();
}

/** @param {unknown} error */
const failure = (error) =>
  h("div", "stack", h("h1", "", "This page cannot be shown"), problem(error), h("a", { href: here({}) }, "Try again"));

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element ? event.target.closest("a[href^='/']:not([download])") : null;
  if (!link || event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(link.getAttribute("href") ?? "/");
}
