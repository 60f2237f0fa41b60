// The list of trials, and the note and Void that act on the selected one.

import { $, element, get, post, show } from "./common.js";

const SAVING_MS = 30000; // It waits for the disk, which the recorder keeps busy.
const WORDS = { done: "", refused: "Not saved: ", undelivered: "Not confirmed: " };
const text = $("#text");
let rows = [];
let wanted = null;
let shown = null;
let loading = false;
let saving = false;
let pinned = null; // Without it, the newest trial is selected.

const selected = () => rows.find((row) => row.number === pinned) ?? rows[0];

export async function refreshTrials(revision) {
  wanted = revision;
  if (loading) return;
  loading = true;
  try {
    while (shown !== wanted) {
      const asked = wanted;
      rows = await get("trials");
      shown = asked;
      draw();
    }
  } catch {
    // The next state asks again, and the page already says when the connection is lost.
  }
  loading = false;
}

function draw() {
  $("#trials").replaceChildren(...rows.map(drawRow));
  enable();
}

function drawRow(row) {
  const label = element("label", "", row.void ? "void" : "");
  const radio = Object.assign(element("input"), { type: "radio", name: "trial" });
  radio.checked = row === selected();
  radio.onchange = () => {
    pinned = row.number;
    enable();
  };
  const ending = row.outcome.replaceAll("_", " ");
  const lines = [
    row.id,
    (row.score ? `${ending} after ${row.duration_s.toFixed(1)} s` : ending) +
      (row.reason ? `: ${row.reason}` : ""),
  ];
  label.append(radio, element("b", `${row.number} · ${row.task}`), element("span", row.score));
  label.append(...lines.map((line) => element("small", line)));
  label.append(...row.notes.map((note) => element("small", note, "note")));
  return label;
}

function enable() {
  const row = selected();
  const ready = row && text.value.trim() && !saving;
  show($("#note"), row ? `Add note to trial ${row.number}` : "Add note").disabled = !ready;
  show($("#void"), row ? `Void trial ${row.number}` : "Void").disabled = !ready || row.void;
}

async function annotate(kind) {
  const sent = text.value;
  saving = true;
  enable();
  const annotation = { kind, trial: selected().number, text: sent };
  const { result, message } = await post("annotate", annotation, SAVING_MS);
  show($("#annotate-status"), WORDS[result] + message, result);
  if (result === "done" && text.value === sent) [text.value, pinned] = ["", null];
  saving = false;
  draw();
}

text.addEventListener("input", () => {
  // What is being typed stays with its trial, even if the next one starts meanwhile.
  pinned = text.value ? (selected()?.number ?? null) : pinned;
  enable();
});
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) $("#note").click();
});
$("#note").addEventListener("click", () => annotate("note"));
$("#void").addEventListener("click", () => annotate("void"));
