// Describes elements, and patches the page to match. Elements that stay keep their focus and a press in progress.
// A string only ever becomes a text node.

const svgTags = new Set(["svg", "path", "rect", "line"]);
const notAttributes = new Set(["key", "value", "reveal", "focus"]);

/** @type {WeakMap<Node, VNode>} */
const drawn = new WeakMap();

/**
 * The tag may carry classes, as in "p.note". Four props are not attributes:
 * key ties an element to one thing, value sets a field, and reveal scrolls all of a new element into sight.
 * focus takes the focus when it turns true, or "in place" to do so without scrolling.
 * @param {string} selector
 * @param {Props} [props]
 * @param {Child[]} children
 * @returns {VNode}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  if (classes.length) props.class = [...classes, props.class].filter(Boolean).join(" ");
  return { tag, props, children: flatten(children, []) };
}

/**
 * What is left out keeps its place as empty text, so that its siblings stay the same elements.
 * @param {Child[]} children
 * @param {(VNode | string)[]} into
 */
function flatten(children, into) {
  for (const child of children) {
    if (Array.isArray(child)) flatten(child, into);
    else if (child && typeof child === "object") into.push(child);
    else into.push(child || child === 0 ? String(child) : "");
  }
  return into;
}

/** @type {(root: Element, ...children: Child[]) => void} */
export const render = (root, ...children) => patchChildren(root, flatten(children, []));

/**
 * @param {Element} parent
 * @param {(VNode | string)[]} children
 */
function patchChildren(parent, children) {
  const keys = new Set(children.map(keyOf));
  const keyed = new Map();
  const unkeyed = [];
  for (const node of [...parent.childNodes]) {
    const key = drawn.get(node)?.props.key;
    if (key === undefined) unkeyed.push(node);
    else if (keys.has(key)) keyed.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  let used = 0;
  for (const child of children) {
    /** @type {ChildNode | undefined} */
    const old = keyOf(child) === undefined ? unkeyed[used++] : keyed.get(keyOf(child));
    const node = old && fits(old, child) ? old : create(child);
    if (old === next) next = old.nextSibling;
    else if (node === old) parent.insertBefore(node, next);
    if (node !== old) {
      old?.remove();
      parent.insertBefore(node, next);
    }
    if (typeof child !== "string") patch(/** @type {HTMLInputElement} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
  }
  for (const node of unkeyed.slice(used)) node.remove();
}

/** @param {VNode | string} child */
const keyOf = (child) => (typeof child === "string" ? undefined : child.props.key);

/** @type {(node: Node, child: VNode | string) => boolean} */
const fits = (node, child) => (typeof child === "string" ? node instanceof Text : drawn.get(node)?.tag === child.tag);

/** @param {VNode | string} child */
function create(child) {
  if (typeof child === "string") return document.createTextNode(child);
  if (svgTags.has(child.tag)) return document.createElementNS("http://www.w3.org/2000/svg", child.tag);
  return document.createElement(child.tag);
}

/**
 * @param {HTMLInputElement} element
 * @param {VNode} wanted
 */
function patch(element, wanted) {
  if (drawn.get(element) === wanted) return;
  const before = drawn.get(element)?.props ?? {};
  drawn.set(element, wanted);
  for (const name of Object.keys({ ...before, ...wanted.props })) {
    const value = wanted.props[name];
    if (value === before[name] || notAttributes.has(name)) continue;
    if (name.startsWith("on")) Reflect.set(element, name, value ?? null);
    else if (value === undefined || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  patchChildren(element, wanted.children);
  if (wanted.props.value !== before.value) element.value = String(wanted.props.value ?? "");
  if (wanted.props.reveal && !before.reveal) element.scrollIntoView({ block: "nearest" });
  if (wanted.props.focus && !before.focus) element.focus({ preventScroll: wanted.props.focus === "in place" });
}
