// Buttons: cancel, delete, copy and compare.

import { attempt, call, list, on } from "./api.js";
import { refresh } from "./live.js";

const notice = document.querySelector("#notice");

on("click", "#notice", () => list(notice, []));

on("click", "[data-cancel]", (button) =>
  attempt(button, notice, async () => {
    await call(`/v1/jobs/${button.dataset.cancel}/cancel`);
    await refresh();
  }),
);

on("click", "[data-delete]", (button) => {
  if (!confirm(button.dataset.question)) return;
  attempt(button, notice, async () => {
    await call(button.dataset.delete, { method: "DELETE" });
    location.assign(button.dataset.then);
  });
});

on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // Browsers lend the clipboard only over HTTPS and on localhost.
  await navigator.clipboard?.writeText(source.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

function countChosen() {
  const button = document.querySelector("#compare button");
  if (!button) return;
  const chosen = document.querySelectorAll("[form=compare]:checked").length;
  const most = Number(button.dataset.most);
  button.disabled = chosen < 2 || chosen > most;
  button.textContent =
    chosen > most ? `Compare at most ${most}` : chosen < 2 ? "Compare" : `Compare ${chosen} jobs`;
}

on("change", "[form=compare]", countChosen);
addEventListener("pageshow", countChosen);
