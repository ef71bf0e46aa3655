import { ApiError, get } from "../../lib/api.js";
import { h, replace } from "../../lib/dom.js";
import { isFull } from "../../lib/rights.js";
import { navigate } from "../../router.js";
import { button, choice, textInput } from "../../ui/controls.js";
import { notice } from "../../ui/feedback.js";
import { card, code, pageHead } from "../../ui/layout.js";
import { Draft } from "../routes/draft.js";
import { destinationFields } from "../routes/form/destinations.js";
import { fieldRow } from "../routes/form/fields.js";
import { draftForm } from "../routes/form/form.js";
import { builtinFields } from "../routes/form/functions.js";
import { destinationSlot, itemSlot, keySlot, routeSlot } from "../routes/form/slot.js";
import { newRouteHref, routeHref } from "../routes/links.js";
import { saveDraft } from "../routes/save.js";
import { withStandIn } from "../routes/standin.js";
import { purposeOf } from "../routes/tree.js";
import { showOnce } from "./connect.js";
import { senderName, senderSteps, toCopy } from "./sender.js";
import { anySender, progress, senderChooser } from "./senders.js";

/** @import { Form } from "../routes/form/fields.js" */

/** @type {import("../../router.js").Page} */
export async function setupPage({ params, signal, session }) {
  if (!isFull(session)) throw new Error("only the full token can add a route");
  /** @type {[Api.Builtins, Api.List<Api.RouteName>]} */
  const [described, { items: routes }] = await Promise.all([get("/builtins", signal), get("/route-names", signal)]);
  const builtin = described.items.find(({ name }) => name === params.sender);
  if (!builtin) return senderChooser(described, routes.length === 0);

  const draft = new Draft(`+${builtin.name}`, firstDefinition(builtin, routes));
  const later = choice(
    { type: "checkbox" },
    "I do not have the secret yet",
    "Some senders give it only once the URL works. The route refuses their events until you paste it.",
  );
  const { element, refusal, submit } = draftForm(
    { draft, described },
    (form) => cards(form, builtin, later),
    "Create the route",
    async ({ redraw }) => {
      if (!draft.name) throw nameFault("give the route a name, such as orders");
      if (routes.some(({ name, removed }) => name === draft.name && !removed)) throw nameFault("another route has this name");
      const typed = draft.content.route;
      const waits = later.querySelector("input")?.checked && !keySlot(routeSlot(draft), "config.secret").get();
      showOnce(draft.name, builtin, typed);
      if (waits) draft.content = { ...draft.content, route: withStandIn(typed, builtin.stand_in ?? "") };
      try {
        await saveDraft(draft, signal, redraw);
      } catch (error) {
        if (waits) draft.edit({ route: typed });
        throw error instanceof ApiError && error.status === 409 ? nameFault(error.message) : error;
      }
      draft.startFrom(draft.base);
      navigate(routeHref(draft.name, "setup"));
    },
  );
  function cancel() {
    draft.startFrom(draft.base);
    navigate(newRouteHref);
  }
  return h(
    "div",
    "narrow",
    pageHead(builtin.sender ? `Add a route for ${senderName(builtin)}` : "Add a route", purposeOf(builtin)),
    h("div", "stack", progress(1), element, h("div", "save-bar", refusal, h("div", "row", button("Cancel", cancel, "quiet"), submit))),
  );
}

/** @param {string} message */
const nameFault = (message) => new ApiError(422, message, "invalid", [{ location: "path.name", message }]);

/**
 * @param {Api.Builtin} builtin
 * @param {Api.RouteName[]} routes
 * @returns {Api.Definition}
 */
function firstDefinition({ name: sender, sender: known, starter, sync }, routes) {
  const taken = new Set(routes.map(({ name }) => name));
  const stem = known ? sender : "webhook";
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  // A general check of the signature stops no repeats by itself.
  const functions = known || sender === anySender ? [sender] : [sender, anySender];
  const route = { functions, ...(starter && { config: starter }), ...(sync === "needed" && { mode: "sync" }) };
  return { name, route, sources: {}, version: 0, origin: "store" };
}

/**
 * @param {Form} form
 * @param {Api.Builtin} builtin
 * @param {HTMLElement} later
 */
function cards(form, builtin, later) {
  const { draft, described } = form;
  const url = h("div");
  const name = textInput({ name: "name", "aria-label": "Name", value: draft.name });
  const showURL = () => replace(url, toCopy("the route's URL", `${described.base_url}/${draft.name}`));
  name.addEventListener("input", () => {
    draft.name = name.value.trim();
    draft.edit({});
    showURL();
  });
  showURL();
  const secret = builtin.settings.find((setting) => setting.name === "secret");
  const [main, more] = builtinFields(form, builtin);
  function printOnly() {
    keySlot(destinationSlot(itemSlot(keySlot(routeSlot(draft), "forward"), 0)), "url").set("stdout");
    form.redraw();
  }
  return [
    builtin.signs_url && !described.public_url && needsPublicURL(builtin, described.base_url),
    card(
      "The route's URL",
      "",
      fieldRow("path.name", "Name", "The end of the URL. It cannot be changed later.", h("div", "rows", name, url)),
    ),
    card(
      `At ${senderName(builtin)}`,
      "",
      h(
        "div",
        { class: "pad stack", "data-field": "route.functions" },
        senderSteps(builtin),
        h("small", "", "The URL works once you have created the route. A step that tries it can wait: these are shown again then."),
      ),
      main,
      builtin.stand_in && !secret?.you_choose && h("div", "setting", h("div"), later),
      more,
    ),
    card("Where events go", button("No workflow yet? Just log them", printOnly, "small"), destinationFields(form, 0)),
  ];
}

/**
 * @param {Api.Builtin} builtin
 * @param {string} guess
 */
const needsPublicURL = (builtin, guess) =>
  notice(
    "warn",
    h("span", "strong", `${senderName(builtin)} signs the URL that it calls, so hookonce has to know its own address first. `),
    "Where hookonce runs, set the variable ",
    code("HOOKONCE_PUBLIC_URL"),
    " (in a file, ",
    code("public_url"),
    ") to the address that senders use, such as ",
    code(guess.startsWith("https:") ? guess : "https://hooks.example.com"),
    ", and restart it. What you type here is kept meanwhile.",
  );
