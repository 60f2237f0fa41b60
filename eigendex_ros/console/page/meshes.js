// The three primitives, one unit across, as triangles of [x, y, z, nx, ny, nz].

const AROUND = 24;
const range = (count) => [...Array(count).keys()];

/** The triangles of a grid; they face where the cross product of u and v points. */
function surface(columns, rows, vertex) {
  const corners = [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]];
  return range(columns).flatMap((u) =>
    range(rows).flatMap((v) => corners.flatMap(([du, dv]) => vertex((u + du) / columns, (v + dv) / rows))));
}

/** Turns a profile of [radius, z, outward normal, upward normal] about z. */
function lathe(rows, profile) {
  return surface(AROUND, rows, (u, v) => {
    const [radius, z, out, up] = profile(v);
    const [cos, sin] = [Math.cos(2 * Math.PI * u), Math.sin(2 * Math.PI * u)];
    return [radius * cos, radius * sin, z, out * cos, out * sin, up];
  });
}

function face(axis, sign) {
  const turn = (vector) => range(3).map((i) => vector[(i + axis) % 3]);
  return surface(1, 1, (u, v) => [...turn([sign * (u - 0.5), v - 0.5, sign / 2]), ...turn([0, 0, sign])]);
}

export const MESHES = {
  box: range(3).flatMap((axis) => [...face(axis, 1), ...face(axis, -1)]),
  cylinder: [
    ...lathe(1, (v) => [v / 2, -0.5, 0, -1]),
    ...lathe(1, (v) => [0.5, v - 0.5, 1, 0]),
    ...lathe(1, (v) => [(1 - v) / 2, 0.5, 0, 1]),
  ],
  sphere: lathe(12, (v) => {
    const [out, up] = [Math.sin(Math.PI * v), -Math.cos(Math.PI * v)];
    return [out / 2, up / 2, out, up];
  }),
};
