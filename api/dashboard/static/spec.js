// The form that starts a job. The spec's text is the truth; the controls edit it.

import { Refused, attempt, call, element, list, on } from "./api.js";
import { locate } from "./pointers.js";

const form = document.querySelector("#start");
const editor = document.querySelector("#spec");
const part = (name) => document.querySelector(`#${name}`);
const INPUTS = {
  number: "Input, as a number",
  category: "Input, as a category",
  datetime: "Input, as a date",
};
// A spec copied from a job pins these, which followed from its own target.
const PINS = ["features", "categorical", "numeric", "dates", "task"];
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
  let data = {};
  mark([]);
  try {
    data = read().data ?? {};
    showChoices(data);
    if (form.elements.target && !data.target) return show(data, null, []);
    const plan = await call("/v1/jobs/validate", { body: text });
    if (text === editor.value) show(data, plan, []);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    if (text === editor.value) show(data, null, error.problems);
  }
}

function showChoices({ target, task }) {
  form.elements.task.value = task ?? "";
  if (form.elements.target) form.elements.target.value = [target ?? ""].flat()[0];
}

function showRoles(plan, data) {
  const roles = new Map(plan?.columns.map((column) => [column.name, column]));
  const excluded = new Set([data.exclude].flat());
  for (const row of document.querySelectorAll("[data-column]")) {
    const name = row.dataset.column;
    const { role, reason } = roles.get(name) ?? {};
    const [cell, button] = [row.querySelector(".role"), row.querySelector("button")];
    if (role === "target") cell.replaceChildren(element("b", { className: "lead" }, "Target"));
    else if (role in INPUTS) cell.replaceChildren(INPUTS[role]);
    else cell.replaceChildren(element("span", { className: "soft" }, reason ?? "–"));
    cell.title = reason ?? "";
    button.hidden = !(role in INPUTS || excluded.has(name));
    button.textContent = excluded.has(name) ? "Put back" : "Leave out";
  }
}

function show(data, plan, problems) {
  showRoles(plan, data);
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

function choose(field, value) {
  edit((data) => {
    data[field] = value || undefined;
    delete data.classes;
    if (field !== "target") return;
    for (const pin of PINS) delete data[pin];
    data.exclude = data.exclude?.filter((name) => name !== value);
  });
}

on("change", "#start select", (select) => choose(select.name, select.value));

on("click", "[data-column] button", (button) =>
  edit((data) => {
    const name = button.closest("tr").dataset.column;
    const toggled = (names) =>
      names.includes(name) ? names.filter((other) => other !== name) : [...names, name];
    data.exclude = toggled(data.exclude ?? []);
    data.features &&= toggled(data.features);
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

if (form) {
  // On a slow connection, choices can be made before this script arrives.
  for (const [field, value] of [...new FormData(form)]) if (value) choose(field, value);
  check();
}
