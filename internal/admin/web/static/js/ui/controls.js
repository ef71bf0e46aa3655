import { h } from "../lib/dom.js";
import { report, toast } from "./feedback.js";
import { icon } from "./icons.js";

/** @import { Attributes, Child } from "../lib/dom.js" */
/** @typedef {readonly (readonly [value: string, label: string])[]} Options */

/**
 * A button that ignores clicks while its work lasts, and shows the error if that fails.
 * @param {Child} label
 * @param {() => unknown} work
 * @param {Attributes | string} [attributes]
 */
export function button(label, work, attributes = "") {
  const element = h("button", attributes, label);
  element.type = "button";
  element.addEventListener("click", async () => {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true"; // unlike disabled, this keeps the focus
    try {
      await work();
    } catch (error) {
      report(error);
    }
    element.ariaDisabled = null;
  });
  return element;
}

/** @param {string} text */
export async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page on plain HTTP, as on an office network, has no clipboard API.
  const put = (/** @type {ClipboardEvent} */ event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", put, { once: true });
  if (!document.execCommand("copy"))
    throw new Error("the browser would not copy it; select the text and copy it yourself");
}

/**
 * @param {string} what Such as "the event's ID".
 * @param {string | (() => Promise<string>)} text
 */
export function copyButton(what, text) {
  async function copyText() {
    await copy(typeof text === "string" ? text : await text());
    toast(`Copied ${what}.`);
  }
  return button(icon("copy"), copyText, { class: "quiet square", "aria-label": `Copy ${what}`, title: `Copy ${what}` });
}

/**
 * @param {{name: string, label: string, value?: string}} box
 * @param {(text: string) => void} search
 */
export function searchBox({ name, label, value }, search) {
  const input = textInput({ type: "search", name, value, placeholder: label, "aria-label": label });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    search(input.value);
  };
  return h("form", { class: "search", role: "search", "aria-label": label, onsubmit }, icon("search"), input);
}

/** @param {Attributes} attributes */
export const textInput = (attributes) =>
  h("input", { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/** Thousands of options take a while to lay out, so a longer menu gets the rest when it is first used. */
const optionsAtOnce = 500;

/**
 * A menu. A value that is not among its options, as from a URL, becomes one.
 * @param {string} label
 * @param {Options} options
 * @param {string} [value]
 * @param {(value: string) => void} [change]
 */
export function select(label, options, value = options[0]?.[0] ?? "", change) {
  /** @type {Options} */
  const all = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  /** @param {Options} some */
  const draw = (some) => some.map(([option, text]) => h("option", { value: option, selected: option === value }, text));
  const element = h("select", { name: label, "aria-label": label }, draw(all.filter(([option], i) => i < optionsAtOnce || option === value)));
  function complete() {
    if (element.length < all.length) element.replaceChildren(...draw(all));
  }
  for (const type of ["focus", "pointerdown"]) element.addEventListener(type, complete);
  element.addEventListener("change", () => change?.(element.value));
  return element;
}

/**
 * @param {string[]} names
 * @returns {Options}
 */
export const asOptions = (names) => names.map((name) => [name, name]);

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [help]
 */
export const field = (label, control, help) =>
  h("label", "field", h("span", "", label), control, help && h("small", "", help));

/**
 * A radio button or checkbox, with what choosing it means.
 * @param {Attributes} input
 * @param {string} label
 * @param {string} [meaning]
 */
export const choice = (input, label, meaning) =>
  h(
    "label",
    "choice",
    h("input", { type: "radio", ...input }),
    h("span", "", label, meaning && h("small", "", meaning)),
  );

/**
 * A row of links, one of which may be the present view.
 * @param {string} label
 * @param {{text: Child, href: string, current: boolean}[]} links
 * @param {"tabs" | "segments"} [look]
 */
export const linkRow = (label, links, look = "tabs") =>
  h(
    "nav",
    { class: look, "aria-label": label },
    links.map(({ text, href, current }) => h("a", { href, "aria-current": current && "true" }, text)),
  );

/**
 * Has the browser save a URL's content as a file.
 * @param {string} href
 * @param {string} name
 */
export const download = (href, name) => h("a", { href, download: name }).click();
