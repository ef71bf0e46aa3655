// What the steps of rig.go do in a page. Each waits until the result is drawn.
const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

async function until(find) {
  for (;;) {
    await drawn();
    const found = find();
    if (found) return found;
  }
}

const named = (selector, name) => () =>
  [...(document.querySelector("dialog[open]") ?? document).querySelectorAll(selector)].find(
    (e) => !e.disabled && (e.ariaLabel ?? (e.labels?.[0] ?? e).innerText).trim().startsWith(name),
  );

const settle = () => until(() => !document.querySelector("[aria-busy], progress"));
const firstRow = () => until(() => document.querySelector("main tbody a"));
const see = (text) => until(() => document.body.innerText.includes(text));
const click = async (name) => (await until(named("button", name))).click();

async function type(label, text) {
  const field = await until(named("input, textarea", label));
  field.value = text;
  for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true }));
}

async function visit(path) {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  (await import("/static/js/router.js")).navigate(path);
  await until(() => !document.querySelector("main[aria-busy]"));
  if (document.title.startsWith("This page cannot be shown")) throw new Error(document.querySelector("main").innerText);
}

async function signIn(token) {
  await type("Admin token", token);
  await click("Sign in");
  return see("Sign out");
}

async function saved() {
  await see("as version");
  document.getElementById("toasts").replaceChildren();
}
