"use strict";
// Each <form> is one thing to decide. Its data-decision holds what the server needs to know of it.
const forms = [...document.querySelectorAll("form[data-decision]")];
const $ = (selector, root = document) => root.querySelector(selector);
const token = new URLSearchParams(location.search).get("token");
const actions = JSON.parse(sessionStorage.getItem(token) ?? "[]"); // What this tab can undo.
let current = null;
let saving = Promise.resolve();
let toastTimer;

function select(form) {
  if (!form) return;
  form.focus({ preventScroll: true });
  (form.closest(".item") ?? form).scrollIntoView({ block: form.closest(".item") ? "start" : "center" });
}

function toast(text, tone = "neutral") {
  Object.assign($("#toast"), { textContent: text, className: `notice ${tone}`, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 5000);
}

async function send(decision) {
  try {
    const response = await fetch(location.href, { method: "POST", body: JSON.stringify(decision) });
    return await response.json();
  } catch {
    return { error: "Not saved: the review does not answer. Is `autograder review` still running?" };
  }
}

function remember() {
  sessionStorage.setItem(token, JSON.stringify(actions));
}

function tell(form, text, tone) {
  Object.assign($(".state", form), { textContent: text, className: `state ${tone}` });
}

function typedPoints(form) {
  const text = form.points.value.trim().replace(",", ".");
  const most = Number(form.points.dataset.most);
  if (/^(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= most) return Number(text);
  tell(form, `Give a mark from 0 to ${most}.`, "wrong");
  form.points.select();
  return null;
}

// The grader moves on at once, and decisions reach the server in order. A refused one never takes the focus
// back: the next keystroke, meant for another answer, would overrule a colleague.
function decide(form, choice) {
  const values = { ...choice };
  if (form.comment) values.comment = form.comment.value.trim();
  if (form.points) {
    values.points = typedPoints(form);
    if (values.points === null) return;
  }
  form.dataset.edited = "";
  tell(form, "Saving…", "neutral");
  select(forms[forms.indexOf(form) + 1] ?? form);
  saving = saving.then(async () => {
    const decision = JSON.parse(form.dataset.decision);
    const reply = await send({ ...decision, ...values });
    if (reply.seen) form.dataset.decision = JSON.stringify({ ...decision, seen: reply.seen });
    if (reply.conflict) delete form.dataset.waiting;
    if (reply.error) {
      tell(form, reply.seen ? `${reply.error} Save again to overrule it.` : reply.error, "wrong");
      return toast(reply.error, "wrong");
    }
    actions.push({ action: reply.action, address: location.href.split("#")[0], form: form.id });
    remember();
    tell(form, reply.message, "right");
    delete form.dataset.waiting;
    delete form.dataset.edited;
    offerComment(form, values.comment);
    for (const badge of document.querySelectorAll("[data-count]")) badge.textContent = reply.waiting[badge.dataset.count] || "";
    offerOnward();
  });
}

function offerOnward() {
  $("#onward").hidden = forms.some((form) => "waiting" in form.dataset);
}

function undo() {
  saving = saving.then(async () => {
    const last = actions.pop();
    if (!last) return toast("Nothing to undo.");
    const reply = await send({ type: "Undo", action: last.action });
    if (!reply.error || reply.conflict) remember();
    else actions.push(last);
    if (reply.error) return toast(reply.error, "wrong");
    sessionStorage.setItem("toast", reply.message);
    history.replaceState(null, "", `${last.address}#${last.form}`);
    location.reload();
  });
}

function offerComment(form, text) {
  for (const list of text ? document.querySelectorAll(".comments") : []) {
    if (list.dataset.question !== $(".comments", form).dataset.question) continue;
    if ([...list.children].some((button) => button.textContent === text)) continue;
    list.append(Object.assign(document.createElement("button"), { type: "button", tabIndex: -1, textContent: text }));
  }
}

function useComment(form, button) {
  if (!button) return;
  form.comment.value = `${form.comment.value.trim()} ${button.textContent}`.trim();
  form.dataset.edited = "";
}

// What was decided here has left the list of what waits, so the next page starts earlier than it did.
async function follow(link) {
  if (!link) return;
  await saving;
  const address = new URL(link.href);
  if (link.rel === "next") {
    const gone = "shrinks" in link.dataset ? [...document.querySelectorAll(".item > form:not([data-waiting])")].length : 0;
    address.searchParams.set("offset", address.searchParams.get("offset") - gone);
  }
  location.assign(address);
}

async function find(box) {
  const address = new URL(box.dataset.address, location.href);
  address.searchParams.set("find", box.value.trim());
  const response = await fetch(address);
  if (response.ok) follow({ href: address });
  else toast(await response.text(), "wrong");
}

function giveAndSave(points) {
  if (!current?.points) return;
  current.points.value = points ?? Number(current.points.dataset.most);
  decide(current, {});
}

const shortcuts = {
  j: () => select(forms[forms.indexOf(current) + 1]),
  k: () => select(forms[forms.indexOf(current) - 1]),
  a: () => current?.querySelector("[data-key=a]")?.click(),
  r: () => current?.querySelector("[data-key=r]")?.click(),
  f: () => giveAndSave(),
  z: () => giveAndSave(0),
  c: () => current?.comment?.focus(),
  u: undo,
  n: () => follow($("[rel=next]") ?? $("#onward:not([hidden]) a")),
  p: () => follow($("[rel=prev]")),
  "]": () => follow($("nav [aria-current] ~ a.queue")),
  "[": () => follow($("nav a.queue:has(+ [aria-current])")),
  m: () => follow($("#everything")),
  i: () => follow($("#names")),
  o: () => follow(current?.closest(".item")?.querySelector("a.whole")),
  q: () => $("#question")?.toggleAttribute("open"),
  e: () => current?.closest(".item")?.querySelector(":scope > details")?.toggleAttribute("open"),
  "/": () => $("#find")?.focus(),
  "?": () => $("#keys").togglePopover(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.isComposing) return;
  const digit = /^Digit([1-9])$/.exec(event.code);
  if (event.altKey && digit && current?.comment && target !== current.comment) {
    useComment(current, $(".comments", current).children[digit[1] - 1]);
  } else if (key === "Escape") {
    return current?.focus({ preventScroll: true });
  } else if (target.id === "find") {
    if (key !== "Enter") return;
    find(target);
  } else if (key === "Enter") {
    if (event.shiftKey || !current || target.matches("a, button, summary")) return;
    if (current.points) decide(current, {});
    else current.focus({ preventScroll: true });
  } else if (target.matches("textarea")) {
    return;
  } else if (/^[\d.,]$/.test(key)) {
    if (current?.points && target !== current.points) current.points.select(), current.points.focus();
    return;
  } else if (Object.hasOwn(shortcuts, key)) {
    shortcuts[key]();
  } else {
    return;
  }
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const form = target.closest("form") ?? target.closest(".item")?.querySelector("form");
  if (target.matches(".comments button")) useComment(form, target), form.focus({ preventScroll: true });
  else if (target.closest("#undo")) undo();
  else if (target.closest("[rel=next]")) event.preventDefault(), follow(target.closest("a"));
  else if (form && !form.contains(document.activeElement)) form.focus({ preventScroll: true });
});

for (const form of forms) {
  form.addEventListener("input", () => (form.dataset.edited = ""));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    decide(form, JSON.parse(event.submitter.value || "{}"));
  });
  form.addEventListener("focusin", () => {
    current?.classList.remove("current");
    (current = form).classList.add("current");
    form.closest(".item")?.querySelector(".pdf[data-needed]")?.setAttribute("open", "");
  });
}

// A PDF viewer is heavy, so none starts until it is looked at.
for (const pdf of document.querySelectorAll(".pdf")) {
  const load = () => pdf.open && ($("iframe", pdf).src ||= $("iframe", pdf).dataset.src);
  pdf.addEventListener("toggle", load);
  load();
}

addEventListener("beforeunload", (event) => {
  if (forms.some((form) => "edited" in form.dataset)) event.preventDefault();
});

const asked = forms.find((form) => `#${form.id}` === decodeURIComponent(location.hash));
if (asked) select(asked);
else forms[0]?.focus({ preventScroll: true });
current = asked ?? forms[0];
current?.classList.add("current");
if (!forms.length && $("[data-count]:not(:empty)")) offerOnward();
$("nav [aria-current]")?.scrollIntoView({ block: "nearest" });
if (sessionStorage.getItem("toast")) toast(sessionStorage.getItem("toast"));
sessionStorage.removeItem("toast");
