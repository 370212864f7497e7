// Calls to the public API, and what the pages do with its problems.

export class Refused extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problems = problem.errors?.length ? problem.errors : [{ detail: problem.detail }];
  }
}

/** Posts JSON text or a file unless told otherwise. Throws `Refused`. */
export async function call(path, { method = "POST", body, headers = {} } = {}) {
  if (typeof body === "string") headers["Content-Type"] = "application/json";
  const reply = await fetch(path, { method, body, headers }).catch(() => null);
  return answer(reply?.status, await reply?.text());
}

export function answer(status, text) {
  let body = null;
  try {
    body = JSON.parse(text);
  } catch {
    // A reply with no content, or a proxy's error page.
  }
  if (status >= 200 && status < 300) return body;
  throw new Refused(body ?? { detail: "The service cannot be reached. Try again in a moment." });
}

/** Strings among `children` become text, never markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function list(target, lines) {
  target.replaceChildren(...lines.map((line) => element("li", {}, line)));
}

/** Runs `action` unless `form` is busy with one, and lists in `errors` what went wrong. */
export async function attempt(form, errors, action) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  list(errors, []);
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    list(errors, error.problems.map((problem) => problem.detail));
  } finally {
    form.ariaBusy = "false";
  }
}

/** Listens on the document, so that it also serves elements that a live update brings. */
export function on(type, selector, listener) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest(selector);
    if (target) listener(target, event);
  });
}
