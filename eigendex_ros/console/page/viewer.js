// The 3-D view: which shapes a state becomes, and the camera that orbits them. z is up.

import { sleep } from "./common.js";
import { ORIGIN, createRenderer } from "./renderer.js";

const GOAL = [0.12, 0.72, 0.39];
const GHOST = [0.66, 0.33, 0.97];
const TO_GO = [0.24, 0.48, 0.96];
const STALE_ALPHA = 0.35;
const QUICK_FRAME_MS = 25;
const CUBE_GOAL_ASIDE_M = [0.1, 0.15, 0.04];

// A view is [azimuth, elevation, distance, the target's offset from the task's centre].
const SETUPS = {
  tool: {
    floor_m: 0, grid_m: 0.1, reach_m: 1.5,
    scene: [-0.75, 0.3, 2.0, [-0.03, 0.27, 0]],
    close: [-1.15, 0.38, 0.95, [-0.08, 0.05, 0.1]],
    top: [-Math.PI / 2, 1.56, 1.1, [-0.04, 0, 0]],
  },
  cube: {
    floor_m: -0.11, grid_m: 0.02, reach_m: 0.4,
    scene: [-0.9, 0.6, 0.72, [0.04, 0.04, -0.02]],
    close: [-0.9, 0.7, 0.42, [0, 0, 0]],
    top: [-Math.PI / 2, 1.56, 0.75, [0.02, 0.05, 0]],
  },
};

const add = (a, b) => a.map((value, i) => value + (b[i] ?? 0));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function shapesOf(scene, state) {
  const stale = state.overview.phase === "finished" ? [] : state.stale;
  const alpha = (name) => (stale.includes(name) ? STALE_ALPHA : 1);
  const place = (parts, parent, look) => (parent ? parts.map((p) => ({ ...p, parent, ...look })) : []);
  const reached = state.progress?.reached ?? 0;
  const dots = scene.path.map(([index, position_m]) => ({
    shape: "sphere", pose: [...position_m, 0, 0, 0, 1], size_m: [0.007, 0.007, 0.007], rgb: TO_GO, index,
  }));
  const goal = scene.kind === "tool"
    ? place(scene.body, state.goal, { rgb: GOAL, alpha: 0.45 })
    : place(scene.body, state.goal && add(state.goal, CUBE_GOAL_ASIDE_M)).map(
      (part, i) => (i ? part : { ...part, rgb: GOAL }));
  return [
    ...place(scene.furniture, ORIGIN),
    ...scene.robot.map((part) => ({ ...part, parent: state.links[part.link], alpha: alpha("robot") })),
    ...place(scene.body, state.object, { alpha: alpha("object") }),
    ...place(dots.filter((dot) => dot.index >= reached), ORIGIN),
    ...goal,
    // A cube's ghost keeps its faces' colours, which say how to turn it.
    ...place(scene.body, state.ghost, { alpha: 0.6 }).map(
      (part, i) => (i && scene.kind === "cube" ? part : { ...part, rgb: GHOST })),
  ];
}

/** Null where the browser has no WebGL 2. */
export function createViewer(canvas) {
  let render = createRenderer(canvas);
  if (!render) return null;
  let scene, shapes, camera, drawn;
  let [outdated, drawing] = [false, false];

  // Without a graphics card a frame is slow. Resting after it leaves the CPU to the run and to Stop.
  async function redraw() {
    outdated = true;
    if (drawing || !scene) return;
    drawing = true;
    while (outdated) {
      await new Promise(requestAnimationFrame);
      const began_ms = performance.now();
      outdated = false;
      await render(shapes, camera, { ...SETUPS[scene.kind], center_m: scene.center_m });
      await sleep(clamp(2 * (performance.now() - began_ms - QUICK_FRAME_MS), 0, 500));
    }
    drawing = false;
  }

  function look(view) {
    const [azimuth, elevation, distance_m, offset_m] = SETUPS[scene.kind][view];
    camera = { azimuth, elevation, distance_m, target_m: add(scene.center_m, offset_m) };
    redraw();
  }

  function pan(right, up) {
    const { azimuth, elevation } = camera;
    const [sin, cos, rise] = [Math.sin(azimuth), Math.cos(azimuth), up * Math.sin(elevation)];
    const shift = [-right * sin - rise * cos, right * cos - rise * sin, up * Math.cos(elevation)];
    camera.target_m = add(camera.target_m, shift);
  }

  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    if (!camera || !canvas.hasPointerCapture(event.pointerId)) return;
    const [x, y] = [event.movementX, event.movementY].map((px) => px / canvas.clientHeight);
    if (event.shiftKey || event.buttons !== 1) {
      pan(-0.6 * x * camera.distance_m, 0.6 * y * camera.distance_m);
    } else {
      camera.azimuth -= 4 * x;
      camera.elevation = clamp(camera.elevation + 4 * y, -0.4, 1.56);
    }
    redraw();
  });
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (camera) camera.distance_m = clamp(camera.distance_m * 1.001 ** event.deltaY, 0.15, 8);
    redraw();
  });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", () => {
    render = createRenderer(canvas);
    redraw();
  });
  new ResizeObserver(redraw).observe(canvas);
  for (const button of document.querySelectorAll("[data-view]")) {
    button.addEventListener("click", () => scene && look(button.dataset.view));
  }

  return {
    show(given, state) {
      const fresh = given.kind !== scene?.kind;
      [scene, shapes] = [given, shapesOf(given, state)];
      if (fresh) look("scene");
      const key = JSON.stringify(shapes);
      if (key !== drawn) redraw();
      drawn = key;
    },
  };
}
