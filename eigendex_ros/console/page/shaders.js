// A shape is placed by two poses: its own within its parent, and the parent's in the robot frame.

export const VERTEX = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
uniform float pose[7], parent[7];
uniform vec3 size, eye, target, center;
uniform float aspect, reach;
uniform bool from_sun;
out vec3 world, facing, sunward;
flat out vec3 sun;

vec3 turn(float p[7], vec3 v) {
  vec3 axis = vec3(p[3], p[4], p[5]);
  return v + 2.0 * cross(axis, cross(axis, v) + p[6] * v);
}
vec3 move(float p[7], vec3 v) { return vec3(p[0], p[1], p[2]) + turn(p, v); }

// Right, up and depth, for someone who looks along forward.
vec3 seen(vec3 v, vec3 forward) {
  vec3 right = normalize(cross(forward, vec3(0, 0, 1)));
  return v * mat3(right, cross(right, forward), forward);
}

void main() {
  world = move(parent, move(pose, position * size));
  facing = turn(parent, turn(pose, normal));
  sun = normalize(vec3(0.25, -0.4, 1));
  // Moved off the surface a little, so that it does not shade itself.
  sunward = seen(world + 0.005 * reach * facing - center, -sun) / reach * vec3(1, 1, 0.5);
  vec3 view = seen(world - eye, normalize(target - eye));
  float zoom = 3.2 * min(aspect, 1.0), near = 0.02;
  gl_Position = from_sun
    ? vec4(seen(world - center, -sun) / reach * vec3(1, 1, 0.5), 1)
    : vec4(zoom * view.x / aspect, zoom * view.y, view.z - 2.0 * near, view.z);
}`;

export const DEPTH_ONLY = `#version 300 es
void main() {}`;

export const FRAGMENT = `#version 300 es
precision highp float;
in vec3 world, facing, sunward;
flat in vec3 sun;
uniform vec4 rgba;
uniform vec3 eye, center;
uniform float grid, reach;
uniform highp sampler2DShadow shadows;
out vec4 color;

float sunlight() {
  vec3 at = sunward * 0.5 + 0.5;
  return 0.25 * (textureOffset(shadows, at, ivec2(-1, 0)) + textureOffset(shadows, at, ivec2(1, 0))
    + textureOffset(shadows, at, ivec2(0, -1)) + textureOffset(shadows, at, ivec2(0, 1)));
}

void main() {
  float lit = sunlight();
  if (grid > 0.0) { // The floor: only its lines and shadows show.
    vec2 lines = abs(fract(world.xy / grid - 0.5) - 0.5) / fwidth(world.xy / grid);
    float line = 1.0 - min(min(lines.x, lines.y), 1.0);
    float fade = 1.0 - smoothstep(0.5, 1.0, distance(world.xy, center.xy) / reach);
    color = vec4(0.16, 0.22, 0.34, 1) * fade * (0.13 * line + 0.17 * (1.0 - lit));
    return;
  }
  vec3 n = normalize(facing), toward = normalize(eye - world);
  float light = 0.5 + 0.1 * n.z + 0.24 * max(dot(n, toward), 0.0) + 0.34 * lit * max(dot(n, sun), 0.0);
  float shine = 0.12 * lit * pow(max(dot(n, normalize(sun + toward)), 0.0), 30.0);
  color = vec4(min((0.08 + 0.92 * rgba.rgb) * light + shine, 1.0), 1) * rgba.a;
}`;
