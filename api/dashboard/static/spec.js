// The form that starts a job. The spec's text is the truth; the controls edit it.

import { Refused, attempt, call, element, list, on } from "./api.js";
import { locate } from "./pointers.js";

const form = document.querySelector("#start");
const editor = document.querySelector("#spec");
const part = (name) => document.querySelector(`#${name}`);
const ROLES = { datetime: "date", excluded: "left out" };
let timer;

function read() {
  let spec;
  try {
    spec = JSON.parse(editor.value);
  } catch (error) {
    throw new Refused({ detail: `The spec is not valid JSON: ${error.message}` });
  }
  if (spec?.constructor === Object) return spec;
  throw new Refused({ detail: "The spec must be a JSON object." });
}

function edit(change) {
  attempt(form, part("problems"), () => {
    const spec = read();
    spec.data = { ...spec.data };
    change(spec.data);
    editor.value = JSON.stringify(spec, null, 2);
    check();
  });
}

async function check() {
  const text = editor.value;
  mark([]);
  try {
    const { data } = read();
    showChoices(data ?? {});
    if (form.elements.target && !data?.target) return show(null, []);
    const plan = await call("/v1/jobs/validate", { body: text });
    if (text === editor.value) show(plan, []);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    if (text === editor.value) show(null, error.problems);
  }
}

function showChoices({ target, task }) {
  form.elements.task.value = task ?? "";
  if (!form.elements.target) return;
  form.elements.target.value = [target ?? ""].flat()[0];
}

function show(plan, problems) {
  const roles = new Map(plan?.columns.map((column) => [column.name, column]));
  for (const cell of document.querySelectorAll("[data-column]")) {
    const { role, reason } = roles.get(cell.dataset.column) ?? {};
    const pill = element("span", { className: `pill ${role}` }, ROLES[role] ?? role);
    const fed = ["number", "category", "datetime"].includes(role);
    const note = element("small", {}, reason);
    cell.title = reason ?? "";
    cell.replaceChildren(...(!role ? [] : fed ? [`Input, as a ${ROLES[role] ?? role}`] : role === "target" ? [pill] : [pill, note]));
  }
  part("plan").textContent = plan ? describe(plan) : "";
  list(part("warnings"), plan?.warnings ?? []);
  list(part("problems"), problems.map((problem) => problem.detail));

  const placed = problems.filter((problem) => problem.pointer !== undefined);
  const spans = placed.map((problem) => locate(editor.value, problem.pointer));
  mark(spans);
  part("mistakes").replaceChildren(
    ...problems.map((problem) => mistake(problem, spans[placed.indexOf(problem)])),
  );
}

function describe({ spec, rows, parameters }) {
  const count = (number) => number.toLocaleString("en");
  const classes = spec.data.classes?.length;
  return (
    `${classes ? `${count(classes)} classes` : "Regression"}, with a network of ` +
    `${count(parameters)} parameters. ${count(rows.train)} rows to train on, ` +
    `${count(rows.validation)} to validate and ${count(rows.test)} to test.`
  );
}

function mistake({ detail }, span) {
  if (!span) return element("li", {}, detail);
  const onclick = () => {
    editor.focus();
    editor.setSelectionRange(...span);
  };
  const line = editor.value.slice(0, span[0]).split("\n").length;
  return element("li", {}, element("button", { type: "button", onclick }, `Line ${line}`), detail);
}

function mark(spans) {
  const text = editor.value;
  const pieces = [];
  let at = 0;
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (start < at) continue;
    pieces.push(text.slice(at, start), element("mark", {}, text.slice(start, end)));
    at = end;
  }
  part("mirror").replaceChildren(...pieces, text.slice(at), "\n");
}

on("change", "#start select", (select) =>
  edit((data) => {
    data[select.name] = select.value || undefined;
    // A spec copied from a job pins what followed from its own target and task.
    data.classes = undefined;
    if (select.name === "target") data.features = data.categorical = data.task = undefined;
  }),
);

on("input", "#spec", () => {
  mark([]);
  clearTimeout(timer);
  timer = setTimeout(check, 400);
});

on("submit", "#start", (_, event) => {
  event.preventDefault();
  attempt(form, part("problems"), async () => {
    const spec = read();
    spec.search = event.submitter.value === "study" ? (spec.search ?? {}) : undefined;
    const job = await call("/v1/jobs", { body: JSON.stringify(spec) });
    location.assign(`/jobs/${job.id}`);
  });
});

if (form) check();
