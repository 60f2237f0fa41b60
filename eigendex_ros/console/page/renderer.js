// Draws boxes, cylinders and spheres with WebGL 2, lit by one sun that casts shadows.

import { sleep } from "./common.js";
import { MESHES } from "./meshes.js";
import { DEPTH_ONLY, FRAGMENT, VERTEX } from "./shaders.js";

const SHADOW_PX = 1024;
export const ORIGIN = [0, 0, 0, 0, 0, 0, 1];

function link(gl, fragment) {
  const program = gl.createProgram();
  for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, fragment]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  const uniforms = {};
  return { program, at: (name) => (uniforms[name] ??= gl.getUniformLocation(program, name)) };
}

/** Returns each mesh's first vertex and count. */
function upload(gl) {
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(Object.values(MESHES).flat()), gl.STATIC_DRAW);
  for (const attribute of [0, 1]) {
    gl.enableVertexAttribArray(attribute);
    gl.vertexAttribPointer(attribute, 3, gl.FLOAT, false, 24, 12 * attribute);
  }
  const spans = {};
  let first = 0;
  for (const [name, mesh] of Object.entries(MESHES)) {
    spans[name] = [first, mesh.length / 6];
    first += mesh.length / 6;
  }
  return spans;
}

function createShadowMap(gl) {
  const [texture, buffer] = [gl.createTexture(), gl.createFramebuffer()];
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT16, SHADOW_PX, SHADOW_PX);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) {
    gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
  }
  gl.bindFramebuffer(gl.FRAMEBUFFER, buffer);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, texture, 0);
  return buffer;
}

/** Returns `render(shapes, camera, setup)`, which resolves when drawn; null without WebGL 2. */
export function createRenderer(canvas) {
  const gl = canvas.getContext("webgl2");
  if (!gl) return null;
  const [depthPass, colorPass] = [link(gl, DEPTH_ONLY), link(gl, FRAGMENT)];
  const [spans, shadowMap] = [upload(gl), createShadowMap(gl)];
  for (const feature of [gl.DEPTH_TEST, gl.CULL_FACE, gl.BLEND]) gl.enable(feature);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);

  function draw({ at }, shapes) {
    for (const { shape, pose, parent, size_m, rgb, alpha = 1, grid_m = 0 } of shapes) {
      gl.uniform1fv(at("pose"), pose);
      gl.uniform1fv(at("parent"), parent);
      gl.uniform3fv(at("size"), size_m);
      gl.uniform4f(at("rgba"), ...rgb, alpha);
      gl.uniform1f(at("grid"), grid_m);
      gl.drawArrays(gl.TRIANGLES, ...spans[shape]);
    }
  }

  function begin({ program, at }, buffer, width, height, camera, setup) {
    const { azimuth, elevation, distance_m, target_m } = camera;
    const level = Math.cos(elevation);
    const away = [level * Math.cos(azimuth), level * Math.sin(azimuth), Math.sin(elevation)];
    gl.bindFramebuffer(gl.FRAMEBUFFER, buffer);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.useProgram(program);
    gl.uniform3fv(at("eye"), target_m.map((m, i) => m + distance_m * away[i]));
    gl.uniform3fv(at("target"), target_m);
    gl.uniform3fv(at("center"), setup.center_m);
    gl.uniform1f(at("reach"), setup.reach_m);
    gl.uniform1f(at("aspect"), width / height);
    gl.uniform1i(at("from_sun"), buffer !== null);
  }

  return async (shapes, camera, setup) => {
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const solid = shapes.filter(({ alpha = 1 }) => alpha === 1);
    const { center_m, floor_m, reach_m, grid_m } = setup;
    const floor = {
      shape: "cylinder", parent: ORIGIN, rgb: [0, 0, 0], grid_m,
      pose: [center_m[0], center_m[1], floor_m, 0, 0, 0, 1], size_m: [2 * reach_m, 2 * reach_m, 0],
    };
    begin(depthPass, shadowMap, SHADOW_PX, SHADOW_PX, camera, setup);
    draw(depthPass, solid);
    begin(colorPass, null, width, height, camera, setup);
    draw(colorPass, solid);
    gl.depthMask(false);
    draw(colorPass, [floor]);
    gl.depthMask(true);
    // Depth first, so that a see-through body shows its skin and not every part inside it.
    const clear = shapes.filter(({ alpha = 1 }) => alpha < 1);
    for (const opacity of new Set(clear.map(({ alpha }) => alpha).sort().reverse())) {
      const body = clear.filter(({ alpha }) => alpha === opacity);
      gl.colorMask(false, false, false, false);
      draw(colorPass, body);
      gl.colorMask(true, true, true, true);
      gl.depthFunc(gl.LEQUAL);
      draw(colorPass, body);
    }
    const done = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    while (gl.clientWaitSync(done, 0, 0) === gl.TIMEOUT_EXPIRED) await sleep(4);
    gl.deleteSync(done);
  };
}
