import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { reload } from "../../router.js";
import { button, choice, copyButton, field, textInput } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { notice } from "../../ui/feedback.js";
import { card, code } from "../../ui/layout.js";
import { longTable } from "../../ui/paged.js";
import { fromNow } from "../../ui/time.js";
import { nameList, removeButton, typedList } from "./parts.js";

/** @type {Record<string, [label: string, meaning: string]>} */
const kinds = {
  read: ["Read", "Sees events, keys and reports, with credentials hidden."],
  operator: ["Operator", "Also replays, reruns, resolves, discards and erases events."],
  workflow: ["Workflow", "For n8n or a program: takes its routes' events, reports on them, and uses its stores."],
  full: ["Full", "Everything, on every route: code, destinations, credentials and tokens."],
};

/**
 * @param {Api.Token[]} tokens
 * @param {Api.Session} session
 */
export function tokensCard(tokens, session) {
  /** @type {import("../../ui/layout.js").Column<Api.Token>[]} */
  const columns = [
    { title: "Name", cell: ({ name }) => h("span", "strong", name) },
    { title: "Access", cell: ({ access }) => kinds[access]?.[0] ?? access },
    { title: "Routes", cell: ({ routes }) => nameList(routes, "All") },
    { title: "Stores", cell: ({ stores }) => stores && nameList(stores, "") },
    { title: "Created", cell: created },
    { title: "Actions", class: "actions", cell: (token) => token.origin === "store" && revokeButton(token, session) },
  ];
  return card("Tokens", button("Create a token…", createToken), longTable("stacked", columns, tokens, "tokens"));
}

/** @param {Api.Token} token */
const created = ({ created_at, created_by }) =>
  created_at ? h("span", "", fromNow(created_at), `, by ${created_by}`) : h("span", "muted", "In the server's configuration");

/**
 * @param {Api.Token} token
 * @param {Api.Session} session
 */
function revokeButton({ name }, session) {
  const own = name === session.name ? " That includes you." : "";
  return removeButton({
    verb: "Revoke",
    name,
    path: `/tokens/${encodeURIComponent(name)}`,
    effect: `It stops working at once, and whoever signed in with it is signed out.${own} This cannot be undone.`,
    done: "Revoked the token.",
  });
}

function createToken() {
  const routes = textInput({ name: "routes", placeholder: "Such as acme-*, orders" });
  const stores = textInput({ name: "stores", placeholder: "Such as invoices" });
  const fields = [
    field("Routes", routes, "It learns nothing of any other. * stands for any characters. Empty means all, but a workflow needs some."),
    field("Stores", stores, "The stores of keys that it may use. Someone who signs in also sees their routes' own."),
  ];
  const options = Object.entries(kinds).map(([value, [label, meaning]]) =>
    choice({ name: "access", value, checked: value === "read" }, label, meaning),
  );
  const access = h("div", { class: "stack", role: "radiogroup", "aria-label": "Access" }, options);
  const body = h(
    "div",
    { class: "stack", oninput: offerWhatFits },
    field("Name", textInput({ name: "name", required: true }), "Shown with whatever it does."),
    access,
    fields,
  );

  function offerWhatFits() {
    const chosen = access.querySelector(":checked")?.getAttribute("value");
    routes.disabled = fields[0].hidden = chosen === "full";
    routes.required = chosen === "workflow"; // the workflow API takes no token without
    stores.disabled = fields[1].hidden = chosen !== "workflow" && (routes.disabled || !routes.value.trim());
  }

  offerWhatFits();
  ask({
    title: "Create a token",
    body,
    confirm: "Create",
    async run({ name, access, routes, stores }) {
      const body = { name, access, routes: typedList(routes), stores: typedList(stores) };
      /** @type {Api.Token} */
      const made = await call("POST", "/tokens", { body });
      showOnce(made);
    },
  });
}

/** @param {Api.Token} made */
function showOnce({ name, token = "" }) {
  const { closed } = ask({
    title: `The token for ${name}`,
    body: [
      notice("warn", "Copy it now. hookonce cannot show it again."),
      h("div", "address", code(token), copyButton("the token", token)),
    ],
    dismiss: "Done",
  });
  closed.addEventListener("abort", reload); // sooner would close the dialog
}
