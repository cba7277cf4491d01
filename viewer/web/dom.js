/** Making and finding elements. Text always goes in as text. */

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Partial<HTMLElementTagNameMap[T]>} properties or a class
 * @param {...(Node | string)} children
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === "string" ? { className: properties } : properties);
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} T
 * @param {T} target
 * @param {Partial<CSSStyleDeclaration>} style
 */
export function styled(target, style) {
  Object.assign(target.style, style);
  return target;
}

/** @param {string} background */
export function swatch(background) {
  return styled(element("span", "swatch"), { background });
}

/** @param {[string, string][]} facts */
export function factList(facts, className = "") {
  return element("dl", className, ...facts.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", value)]));
}

/**
 * Replaces an element's children, and keeps the keyboard's focus at the same place among them.
 * @param {HTMLElement} parent
 * @param {...(Node | string)} children
 */
export function refill(parent, ...children) {
  const controls = () => /** @type {Element[]} */ ([...parent.querySelectorAll("button, input, select, [tabindex]")]);
  const place = document.activeElement ? controls().indexOf(document.activeElement) : -1;
  parent.replaceChildren(...children);
  if (place >= 0) /** @type {HTMLElement | undefined} */ (controls()[place])?.focus({ preventScroll: true });
}

/**
 * @param {string} title
 * @param {...Node} contents
 */
export function showDialog(title, ...contents) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
  const close = element("button", { onclick: () => dialog.close() }, "Close");
  dialog.replaceChildren(element("div", "dialog-head", element("h2", { id: "dialog-title" }, title), close), ...contents);
  dialog.onclick = ({ target, offsetX, offsetY }) => {
    const isOutside = offsetX < 0 || offsetY < 0 || offsetX > dialog.offsetWidth || offsetY > dialog.offsetHeight;
    if (target === dialog && isOutside) dialog.close();
  };
  if (!dialog.open) dialog.showModal();
}

/**
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** As it was when drawing began. Asking the window for each box took a third of a frame's script. */
export let pixelRatio = 1;

/**
 * Clears a canvas, sized in CSS pixels and sharp on any screen.
 * @param {HTMLElement} target
 * @param {number} width
 * @param {number} height
 */
export function beginDrawing(target, width, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (target);
  pixelRatio = devicePixelRatio;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  styled(canvas, { width: `${canvas.width / devicePixelRatio}px`, height: `${canvas.height / devicePixelRatio}px` });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(context, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
}

export let isDragging = false;

/**
 * Follows a drag from its first event to its last. A press that does not move is a click, and Escape cancels.
 * @param {PointerEvent} press
 * @param {{move: (event: PointerEvent) => void, end?: (event: PointerEvent) => void,
 *   click?: () => void, cancel: () => void}} steps
 */
export function followDrag(press, { move, end, click, cancel }) {
  const watching = new AbortController();
  const options = { signal: watching.signal, capture: true };
  const stop = () => {
    watching.abort();
    isDragging = false;
  };
  const abandon = (/** @type {Event} */ event) => {
    event.stopPropagation();
    stop();
    cancel();
  };
  let hasMoved = false;
  isDragging = true;
  addEventListener("pointermove", (event) => {
    hasMoved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > 3;
    if (hasMoved) move(event);
  }, options);
  addEventListener("pointerup", (event) => {
    stop();
    if (hasMoved) end?.(event);
    else click?.();
  }, options);
  addEventListener("pointercancel", abandon, options);
  addEventListener("keydown", (event) => event.key === "Escape" && abandon(event), options);
}

const DOUBLE_CLICK_MS = 280;

/**
 * A click can move or replace what it lands on, so it waits for a second one.
 * @param {HTMLElement} target
 * @param {() => void} single
 * @param {() => void} double
 */
export function watchClicks(target, single, double) {
  let waiting = 0;
  target.onclick = ({ detail }) => {
    if (detail < 2) waiting = setTimeout(single, DOUBLE_CLICK_MS);
  };
  target.ondblclick = () => {
    clearTimeout(waiting);
    double();
  };
}
