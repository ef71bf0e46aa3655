// Where a person was on a page, kept with its entry in the history. The browser cannot do this itself: a page is drawn
// after Back has come, and a list starts with its first rows only.

/**
 * @typedef {object} Place
 * @property {number} [scroll]
 * @property {string[]} [longer] Each time a list was made longer, its button's data-more. That has a value where a page has two lists.
 * @property {{href: string, top: number}} [link] The one that was followed, and how far down the window it stood.
 */

/** How long a list may take to come back, in milliseconds. */
const patience = 15_000;
let restoring = 0;

/** @returns {Place} */
const saved = () => history.state ?? {};

/** @param {Place} change */
const save = (change) => history.replaceState({ ...saved(), ...change }, "");

/**
 * @param {Element} main
 * @param {string} [href]
 */
const linkTo = (main, href) => [...main.querySelectorAll("tbody a")].find((a) => a.getAttribute("href") === href);

/**
 * Keeps the place up to date until the signal ends.
 * @param {Element} main
 * @param {AbortSignal} signal
 */
export function trackPlace(main, signal) {
  const settled = () => restoring === 0 && !main.hasAttribute("aria-busy");
  let timer = 0;
  function onscroll() {
    clearTimeout(timer);
    const href = location.href;
    timer = setTimeout(() => settled() && href === location.href && save({ scroll: scrollY }), 100);
  }
  /** @param {Event} event */
  function onclick({ target }) {
    const more = target instanceof Element && target.closest("[data-more]:not([aria-disabled])");
    if (more && settled()) save({ longer: [...(saved().longer ?? []), more.getAttribute("data-more") ?? ""] });
  }
  history.scrollRestoration = "manual";
  addEventListener("scroll", onscroll, { signal });
  addEventListener("click", onclick, { signal, capture: true });
}

/**
 * Notes the place just before a link is followed.
 * @param {string} [href]
 */
export function leavePlace(href) {
  const link = linkTo(document.body, href);
  if (restoring > 0) return;
  save({ scroll: scrollY, link: href && link ? { href, top: link.getBoundingClientRect().top } : undefined });
}

/**
 * Makes a list as long as it was, and scrolls to where the person left it. It gives way as soon as they do something.
 * @param {Element} main
 * @param {AbortSignal} leaving
 */
export async function restorePlace(main, leaving) {
  const { scroll = 0, longer = [], link } = saved();
  const done = new AbortController();
  const signal = AbortSignal.any([leaving, done.signal]);
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => done.abort(), { signal });
  restoring++;
  for (let pressed = 0, until = Date.now() + patience; !signal.aborted && Date.now() < until;) {
    const row = link && linkTo(main, link.href);
    scrollTo(0, row ? scrollY + row.getBoundingClientRect().top - link.top : scroll);
    if (row instanceof HTMLElement) row.focus({ preventScroll: true });
    if (!main.querySelector("[aria-busy], [data-more][aria-disabled], progress:indeterminate, .list-status progress")) {
      const more = main.querySelector(`[data-more="${longer[pressed] ?? ""}"]`);
      const wanted = longer.length + (link && !row ? 1 : 0); // new rows may have pushed it further down
      if (pressed++ >= wanted) break;
      if (more instanceof HTMLElement && more.checkVisibility()) more.click();
    }
    await new Promise((resolve) => setTimeout(resolve, 30));
  }
  restoring--;
  done.abort();
}
