// Asks for the state, shows it, and asks again. One question is open at a time.

import { $, get, reveal, sleep } from "./common.js";
import { showPanels } from "./panels.js";
import { playerTime, setTimeline } from "./player.js";
import { enableRequests } from "./requests.js";
import { refreshTrials } from "./trials.js";
import { createViewer } from "./viewer.js";

const PERIOD_MS = 33;
const RETRY_MS = 500;
const viewer = createViewer($("#view"));
$("#no-webgl").hidden = viewer !== null;
let scene = null;
let phase = "";

async function update() {
  const state = await get(`state?time_s=${playerTime()}`);
  phase = state.overview.phase;
  if (scene?.id !== state.scene) {
    scene = await get("scene");
    if (scene.timeline) setTimeline(scene.timeline);
    if (scene.id !== state.scene) return; // The next trial came up in between.
  }
  document.body.className = phase;
  reveal($("#link-status"), "");
  enableRequests(state.overview.requests);
  refreshTrials(state.trials_revision);
  showPanels(scene, state);
  viewer?.show(scene, state);
}

function showLost() {
  enableRequests([]);
  document.body.classList.toggle("lost", phase !== "finished");
  const text = phase === "playback"
    ? "The viewer has been closed."
    : "No connection to the run. This page is out of date, and its Stop may not work.";
  reveal($("#link-status"), text, "lost");
}

while (phase !== "finished") {
  const pause = sleep(PERIOD_MS);
  try {
    await update();
  } catch {
    showLost();
    await sleep(RETRY_MS);
  }
  await pause;
}
reveal($("#link-status"), "The run has ended. To play a trial back: eigendex view LOG");
