// The box that tries a prediction.

import { attempt, call, element, on } from "./api.js";

const MOST_CLASSES = 5;

function body(form) {
  const { picture, values } = form.elements;
  if (picture) return picture.files[0];
  if (values) return `{"inputs": [${values.value}]}`;
  const cell = (input) =>
    input.value === "" ? null : input.type === "number" ? input.valueAsNumber : input.value;
  const inputs = [...form.querySelectorAll("[data-name]")];
  const row = Object.fromEntries(inputs.map((input) => [input.dataset.name, cell(input)]));
  return JSON.stringify({ inputs: [row] });
}

function classes({ predictions, probabilities, classes }) {
  const odds = probabilities[0]
    .map((value, index) => [value, String(classes[index])])
    .sort((a, b) => b[0] - a[0])
    .slice(0, MOST_CLASSES)
    .flatMap(([value, name]) => [
      element("span", { className: "clip" }, name),
      element("progress", { value, ariaHidden: "true" }),
      element("span", { className: "num" }, `${(100 * value).toFixed(1)}%`),
    ]);
  return [
    element("p", { className: "answer" }, String(predictions[0])),
    element("div", { className: "odds" }, ...odds),
  ];
}

function numbers({ predictions }, targets) {
  return [predictions[0]].flat().map((value, index) => {
    const text = value.toLocaleString("en", { maximumSignificantDigits: 5 });
    return element("p", { className: "answer" }, element("small", {}, targets[index]), " ", text);
  });
}

on("submit", "#predict", (form, event) => {
  event.preventDefault();
  const output = form.querySelector("output");
  attempt(form, form.querySelector(".note"), async () => {
    output.replaceChildren();
    const name = form.elements.picture?.files[0].name;
    const query = name ? `?${new URLSearchParams({ name })}` : "";
    const reply = await call(form.getAttribute("action") + query, { body: body(form) });
    const targets = JSON.parse(form.dataset.targets);
    output.replaceChildren(...(reply.probabilities ? classes(reply) : numbers(reply, targets)));
  });
});
