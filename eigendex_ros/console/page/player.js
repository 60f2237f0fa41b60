// The scrubber and clock of a log's playback.

import { $, show } from "./common.js";

const SPEEDS = [1, 2, 4, 0.25, 0.5];
const scrubber = $("#scrubber");
let timeline = null;
let time_s = 0;
let speed = 0;
let since_ms = null; // Null while paused.

export function setTimeline(given) {
  timeline = given;
  const { duration_s, steps, errors, successes_s } = timeline;
  const known = errors.filter(([, error]) => error !== null);
  const top = Math.max(1e-9, ...known.map(([, error]) => error));
  const x = (at_s) => at_s / (duration_s || 1);
  const curve = known.map(([at_s, error], i) => `${i ? "L" : "M"}${x(at_s)} ${0.8 - (0.75 * error) / top}`);
  $("#error-curve").setAttribute("d", curve.join(""));
  $("#successes").setAttribute("d", successes_s.map((at_s) => `M${x(at_s)} 0.82V1`).join(""));
  scrubber.max = steps;
  $("#player").hidden = false;
}

/** The moment to show now. */
export function playerTime() {
  if (since_ms !== null) {
    const now_ms = performance.now();
    time_s = Math.min(time_s + (SPEEDS[speed] * (now_ms - since_ms)) / 1000, timeline.duration_s);
    scrubber.value = (time_s / timeline.duration_s) * timeline.steps;
    since_ms = now_ms;
    if (time_s === timeline.duration_s) play(false);
  }
  return time_s;
}

function play(playing) {
  if (playing && time_s >= timeline.duration_s) time_s = 0;
  since_ms = playing ? performance.now() : null;
  show($("#play"), playing ? "Pause" : "Play");
}

$("#play").addEventListener("click", () => play(since_ms === null));
$("#speed").addEventListener("click", () => {
  speed = (speed + 1) % SPEEDS.length;
  show($("#speed"), `${SPEEDS[speed]}×`);
});
scrubber.addEventListener("input", () => {
  play(false);
  time_s = (scrubber.value / timeline.steps) * timeline.duration_s;
});
