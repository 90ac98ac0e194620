// @ts-check
// Builds and updates the page's elements. Data only ever becomes text nodes.

/** @typedef {Node | string} Child */

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {string} className
 * @param {...Child} children
 */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/**
 * @template {Element} E
 * @param {E} node
 * @param {Record<string, string | number>} attributes
 */
export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/**
 * Makes an element of SVG.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Child} children
 */
export function shape(tag, attributes, ...children) {
  const node = withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.append(...children);
  return node;
}

/**
 * @param {import("./types.js").Heading[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = element("tr", "", ...headings.map(({ name, kind }) => element("th", kind, name)));
  const body = rows.map((row) => element("tr", "", ...row.map((cell, i) => element("td", headings[i].kind, cell))));
  return element("table", "", element("thead", "", head), element("tbody", "", ...body));
}

/**
 * Gives an element new children by changing the old ones in place, so that focus and scrolling stay.
 * @param {string} id
 * @param {...Child} children
 */
export function fill(id, ...children) {
  patchChildren(byId(id), element("div", "", ...children));
}

/**
 * Runs an update of a card, unless text is selected in it. The card then says that it is paused.
 * @param {string} id
 * @param {() => void} update
 */
export function unlessSelected(id, update) {
  const card = byId(id);
  const selection = getSelection();
  const selected = selection !== null && selection.type === "Range" && selection.rangeCount > 0 && selection.getRangeAt(0).intersectsNode(card);
  card.classList.toggle("paused", selected);
  if (!selected) update();
}

/**
 * @param {Node} target
 * @param {Node} wanted whose children are used up
 */
function patchChildren(target, wanted) {
  const wantedChildren = [...wanted.childNodes];
  while (target.childNodes.length > wantedChildren.length) target.lastChild?.remove();
  wantedChildren.forEach((child, i) => {
    const old = target.childNodes[i];
    if (!old) target.appendChild(child);
    else if (old.nodeName !== child.nodeName) old.replaceWith(child);
    else if (!old.isEqualNode(child)) patch(old, child);
  });
}

/**
 * @param {Node} target
 * @param {Node} wanted of the same kind
 */
function patch(target, wanted) {
  if (!(target instanceof Element && wanted instanceof Element)) {
    target.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of target.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) target.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) target.setAttribute(name, value);
  patchChildren(target, wanted);
}
