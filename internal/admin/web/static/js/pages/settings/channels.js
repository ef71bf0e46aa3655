import { call } from "../../lib/api.js";
import { h, replace } from "../../lib/dom.js";
import { reload } from "../../router.js";
import { button, field, select, textInput } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { toast } from "../../ui/feedback.js";
import { card, code, empty } from "../../ui/layout.js";
import { longTable } from "../../ui/paged.js";
import { nameList, removeButton, typedList } from "./parts.js";

const kinds = { slack: "Slack", email: "Email", webhook: "Webhook" };
const origins = { file: "In the file", route: "In the route", store: "" };

/** @param {string} name */
const pathOf = (name) => `/alert-channels/${encodeURIComponent(name)}`;

/** @type {import("../../ui/layout.js").Column<Api.AlertChannel>[]} */
const columns = [
  {
    title: "Name",
    cell: ({ name, origin }) => (origin === "store" ? h("span", "strong", name) : h("span", "muted", origins[origin])),
  },
  { title: "Kind", cell: ({ kind }) => kinds[kind] },
  { title: "Sends to", cell: ({ email, slack, webhook }) => email?.to.join(", ") ?? code(slack ?? webhook) },
  { title: "Hears of", cell: ({ routes }) => nameList(routes, "Everything") },
  { title: "Actions", class: "actions", cell: actions },
];

/** @param {Api.AlertChannel[]} channels */
export const channelsCard = (channels) =>
  card(
    "Alert channels",
    button("Add a channel…", () => editChannel()),
    channels.length > 0
      ? longTable("stacked", columns, channels, "channels")
      : empty("Nobody is told of trouble yet", "Add a channel to hear when events fail or a sender is turned away."),
  );

/** @param {Api.AlertChannel} channel */
function actions(channel) {
  const { name } = channel;
  const removal = { verb: "Delete", name, path: pathOf(name), effect: "It gets no more alerts.", done: "Deleted the channel." };
  return [
    button("Test", () => test(name), { class: "small", "aria-label": `Test ${name}` }),
    channel.origin === "store" && [
      " ",
      button("Edit…", () => editChannel(channel), { class: "small", "aria-label": `Edit ${name}` }),
      " ",
      removeButton(removal),
    ],
  ];
}

/** @param {string} name */
async function test(name) {
  /** @type {Api.AlertTest} */
  const { sent, error } = await call("POST", `${pathOf(name)}/test`);
  if (!sent) throw new Error(`the test was not sent: ${error}`);
  toast("Sent a test message. Check that it arrived.");
}

/** @param {Api.AlertChannel} [kept] */
function editChannel(kept) {
  const settings = h("div", "stack");
  const draw = (/** @type {string} */ kind) => replace(settings, kind === "email" ? emailFields(kept?.email) : urlField(kind, kept));
  const kind = select("Kind", Object.entries(kinds), kept?.kind, draw);
  const routes = textInput({ name: "routes", value: kept?.routes?.join(", "), placeholder: "Such as acme-*, orders" });
  draw(kind.value);
  ask({
    title: kept ? `Edit ${kept.name}` : "Add an alert channel",
    body: [
      !kept && field("Name", textInput({ name: "name", required: true, placeholder: "Such as ops" })),
      field("Kind", kind),
      settings,
      field("Routes", routes, "It hears of no other. * stands for any characters. Leave it empty for everything."),
    ],
    confirm: "Save",
    async run({ name, url, routes, server, username, password, from, to }) {
      const way = kind.value === "email" ? { server, username, password, from, to: typedList(to) } : url;
      const body = { [kind.value]: way, routes: typedList(routes), version: kept?.version };
      await call("PUT", pathOf(kept?.name ?? name.trim()), { body });
      reload();
      return "Saved the channel. Use Test to try it.";
    },
  });
}

/**
 * @param {string} kind
 * @param {Api.AlertChannel} [kept]
 */
function urlField(kind, kept) {
  const value = kind === "slack" ? kept?.slack : kept?.webhook;
  const what = kind === "slack" ? "The URL of a Slack app's incoming webhook." : "It gets each alert as JSON.";
  const help = value ? "Leave it as it is to keep the saved URL." : `${what} Once saved, only its host is shown.`;
  return field("URL", textInput({ name: "url", value, required: true, placeholder: "https://" }), help);
}

/** @param {Api.AlertEmail} [kept] */
const emailFields = (kept) => [
  field("To", textInput({ name: "to", value: kept?.to.join(", "), required: true }), "Put commas between addresses."),
  field("From", textInput({ name: "from", value: kept?.from, required: true })),
  field("SMTP server", textInput({ name: "server", value: kept?.server, required: true, placeholder: "smtp.example.com:587" })),
  field("Username (optional)", textInput({ name: "username", value: kept?.username })),
  field(
    "Password (optional)",
    textInput({ type: "password", name: "password", value: kept?.password, autocomplete: "new-password" }),
    kept?.password && "Leave it as it is to keep the saved one.",
  ),
];
