// Stop is never disabled, and every press is sent at once, whatever else is under way.

import { $, post, reveal } from "./common.js";

const SHOWN_MS = 5000;
const WORDS = {
  done: () => "Stop was delivered.",
  refused: (why) => `Stop had no effect: ${why}.`,
  undelivered: (why) => `STOP WAS NOT CONFIRMED: ${why}. Use the emergency stop.`,
};
let presses = 0;

async function stop() {
  const press = ++presses;
  const status = $("#stop-status");
  const sent = post("request/stop");
  if (status.dataset.kind !== "undelivered") reveal(status, "Stopping…");
  const { result, message } = await sent;
  if (press !== presses && result !== "undelivered") return;
  reveal(status, WORDS[result](message), result);
  // A failure stays up until a later Stop gets through.
  setTimeout(() => {
    if (press === presses && status.dataset.kind !== "undelivered") reveal(status, "");
  }, SHOWN_MS);
}

// On the press, not the release: a hurried hand may slide off the button.
$("#stop").addEventListener("pointerdown", stop);
$("#stop").addEventListener("click", (event) => event.detail === 0 && stop()); // By keyboard.
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.repeat && !document.body.matches(".playback")) stop();
}, { capture: true });
