// The title, score, health, camera and legend.

import { $, element, reveal, show } from "./common.js";

const degrees = (rad) => `${((rad * 180) / Math.PI).toFixed(0)}°`;
const centimetres = (m) => `${(m * 100).toFixed(1)} cm`;
let shownHealth = "";

export function showPanels(scene, state) {
  const { phase, trial, trials, prompt, health } = state.overview;
  const title = phase === "playback" ? scene.task : `Trial ${trial} of ${trials} · ${scene.task}`;
  show($("#title"), title);
  show($("#trial-id"), scene.id);
  reveal($("#phase"), phase, phase);
  show($("#prompt"), prompt);
  showScore(scene, state.progress);
  showHealth(health);
  showCamera(state, health.find((node) => node.name === "pose")?.values.state);
  showLegend(scene, state);
}

function showScore(scene, progress) {
  const measure = scene.kind === "tool" ? centimetres : degrees;
  const reached = progress?.reached ?? 0;
  const goals = reached === 1 ? "goal" : "goals in a row";
  show($("#score"), String(reached));
  show($("#score-unit"), scene.waypoints ? `of ${scene.waypoints} waypoints` : goals);
  $("#share").hidden = !scene.waypoints;
  $("#share").value = scene.waypoints ? reached / scene.waypoints : 0;
  const end_s = +(scene.timeline?.duration_s ?? scene.time_limit_s).toFixed(1);
  show($("#time"), progress ? `${progress.time_s.toFixed(1)} of ${end_s} s` : "–");
  show($("#error"), progress?.error == null ? "–" : measure(progress.error));
  show($("#tolerance"), measure(scene.tolerance));
}

function describe(value) {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : +value.toPrecision(3));
  if (typeof value !== "object") return String(value);
  const numbers = Object.values(value).filter((each) => typeof each === "number");
  if (numbers.length > 6) return `up to ${describe(Math.max(...numbers))}`; // One for each joint.
  return Object.entries(value)
    .filter(([, each]) => each !== null && each !== false && describe(each))
    .map(([key, each]) => {
      if (Array.isArray(value)) return describe(each);
      return each === true ? key : `${key} ${describe(each)}`;
    })
    .join(", ");
}

function showHealth(health) {
  const texts = health.map((node) => [node.message, describe(node.values)].filter(Boolean));
  const key = JSON.stringify(health);
  if (key === shownHealth) return; // Redrawing would undo a selection that is being copied.
  shownHealth = key;
  const rows = health.map((node, index) => {
    const row = element("li", "", node.level);
    row.append(element("b", node.name), element("span", texts[index].join(" · ") || "ok"));
    return row;
  });
  $("#health").replaceChildren(...rows);
}

function showCamera({ picture, stale }, tracking) {
  const image = $("#camera img");
  $("#camera").hidden = picture === null;
  const kind = stale.includes("camera") ? "no new picture" : tracking;
  show($("#camera figcaption"), kind ? `Camera · ${kind}` : "Camera", kind);
  const source = `camera?${picture}`;
  if (picture !== null && image.complete && image.getAttribute("src") !== source) image.src = source;
}

function showLegend(scene, { ghost, goal, object, stale, overview }) {
  let placing = ghost ? `Place the ${scene.object_name} here` : "";
  if (ghost && object && !stale.includes("object")) {
    const apart_m = Math.hypot(...[0, 1, 2].map((i) => ghost[i] - object[i]));
    const alike = Math.abs([3, 4, 5, 6].reduce((sum, i) => sum + ghost[i] * object[i], 0));
    placing += `: ${centimetres(apart_m)} and ${degrees(2 * Math.acos(Math.min(alike, 1)))} away`;
  }
  reveal($("#key-ghost"), placing);
  $("#key-goal").hidden = !goal;
  show($("#key-goal"), scene.kind === "tool" ? "Goal" : "Goal, drawn beside the hand");
  $("#key-path").hidden = !scene.waypoints;
  const drawn = overview.phase === "finished" ? [] : ["robot", object && "object"];
  const faded = stale.filter((name) => drawn.includes(name));
  reveal($("#key-stale"), faded.length ? `Not measured now: ${faded.join(", ")}` : "");
}
