// What every part of the page shares. Text only ever goes in as text, never as markup.

const PATIENCE_MS = 3000;

export const $ = (selector) => document.querySelector(selector);
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

export function element(tag, text = "", kind = "") {
  return show(document.createElement(tag), text, kind);
}

/** Sets an element's text, and the kind that its style depends on. */
export function show(node, text, kind = "") {
  if (node.textContent !== text) node.textContent = text;
  if ((node.dataset.kind ?? "") !== kind) node.dataset.kind = kind;
  return node;
}

/** As `show`, but an element with nothing to say is hidden. */
export function reveal(node, text, kind = "") {
  show(node, text, kind).hidden = !text;
}

export async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

/** Never throws: the result is `done`, `refused` or `undelivered`. */
export async function post(path, body = {}, patience_ms = PATIENCE_MS) {
  try {
    const signal = AbortSignal.timeout(patience_ms);
    const options = { method: "POST", body: JSON.stringify(body), priority: "high", signal };
    return { result: "refused", ...(await (await fetch(path, options)).json()) };
  } catch {
    return { result: "undelivered", message: "the console does not answer" };
  }
}
