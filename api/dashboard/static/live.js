// Keeps a page current by fetching it again and patching what changed.
// Nodes that stay are never replaced, so focus, typed text and scroll positions stay too.

import { list } from "./api.js";

const main = document.querySelector("main");
const notice = document.querySelector("#notice");
let timer;
let latest = 0;
let offline = false;

export async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const began = performance.now();
  const reply = await fetch(location.href).catch(() => null);
  const text = await reply?.text().catch(() => null);
  if (turn !== latest) return;
  if (reply?.redirected || reply?.status === 401 || reply?.status === 404) return location.reload();
  if (reply?.ok && text) {
    const page = new DOMParser().parseFromString(text, "text/html");
    patch(main, page.querySelector("main"));
    if (offline) list(notice, []);
    offline = false;
  } else {
    list(notice, ["The service cannot be reached. Trying again…"]);
    offline = true;
  }
  schedule(performance.now() - began);
}

// A page that is slow to make is asked for less often.
function schedule(took = 0) {
  clearTimeout(timer);
  const seconds = main.dataset.refresh;
  if (seconds && !document.hidden) timer = setTimeout(refresh, Math.max(1000 * seconds, 4 * took));
}

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

// Children are paired by id, or else by tag and order. Blank text is never paired by itself,
// or it would make its neighbours move, and a node that moves loses focus.
function patchChildren(old, fresh) {
  const key = (node) => node.id || node.nodeName;
  const blank = (node) => node.nodeType === Node.TEXT_NODE && !node.data.trim();
  const spare = Map.groupBy([...old.childNodes].filter((node) => !blank(node)), key);
  const pairs = [...fresh.childNodes].map((node) => [
    blank(node) ? undefined : spare.get(key(node))?.shift(),
    node,
  ]);
  const kept = new Set(pairs.map(([twin]) => twin));
  for (const node of [...old.childNodes]) if (!kept.has(node)) node.remove();
  let next = old.firstChild;
  for (const [twin, node] of pairs) {
    if (twin) patch(twin, node);
    if (twin && twin === next) next = next.nextSibling;
    else old.insertBefore(twin ?? node, next);
  }
}

document.addEventListener("visibilitychange", () => {
  if (main.dataset.refresh && !document.hidden) refresh();
});
schedule();
