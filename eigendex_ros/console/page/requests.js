// The buttons other than Stop. The referee says which of them it accepts.

import { $, post, show } from "./common.js";

const buttons = document.querySelectorAll("[data-request]");
const WORDS = { refused: "refused", undelivered: "not confirmed" };
let accepted = [];
let busy = false; // One at a time, which leaves the browser a connection for Stop.

export function enableRequests(names) {
  accepted = names;
  for (const button of buttons) button.disabled = busy || !names.includes(button.dataset.request);
}

for (const button of buttons) {
  button.addEventListener("click", async () => {
    busy = true;
    enableRequests(accepted);
    button.blur(); // Or a later Space or Enter would move the robot again.
    const { result, message } = await post(`request/${button.dataset.request}`);
    const text = result === "done" ? "" : `${button.textContent} was ${WORDS[result]}: ${message}`;
    show($("#request-status"), text, result);
    busy = false;
  });
}
