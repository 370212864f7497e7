// Uploads a dropped or chosen file, then opens what was understood.

import { answer, attempt, on } from "./api.js";

const form = document.querySelector("#upload");
let file;

// `fetch` cannot report the progress of an upload.
function send(query, onprogress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/v1/datasets?${query}`);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.upload.onprogress = onprogress;
    request.onloadend = () => resolve(request);
    request.send(file);
  });
}

async function upload() {
  const [status, progress] = [form.querySelector("[role=status]"), form.querySelector("progress")];
  const options = [...new FormData(form)].filter(([, value]) => value !== "");
  progress.hidden = false;
  const request = await send(new URLSearchParams([["name", file.name], ...options]), (sent) => {
    progress.value = sent.loaded / (sent.total || 1);
    status.textContent = `${sent.loaded < sent.total ? "Sending" : "Reading"} ${file.name}…`;
  });
  progress.hidden = true;
  status.textContent = file.name;
  form.querySelector("#again").hidden = false;
  form.querySelector("details").open ||= request.status === 422;
  location.assign(`/datasets/${answer(request.status, request.responseText).id}`);
}

const start = () => file && attempt(form, form.querySelector(".note"), upload);

function take(input) {
  file = input.files[0] ?? file;
  // Otherwise choosing the same file again, once mended, would be no change.
  input.value = "";
  start();
}

// On a slow connection, a file can be chosen before this script arrives.
if (form) take(form.querySelector("[type=file]"));
on("change", "#upload [type=file]", take);
on("submit", "#upload", (_, event) => {
  event.preventDefault();
  start();
});
on("dragenter", ".drop", (zone) => zone.classList.add("over"));
for (const type of ["dragleave", "drop"]) on(type, ".drop", (zone) => zone.classList.remove("over"));
