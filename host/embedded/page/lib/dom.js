// The only way that the page makes elements. A string child is always a text node, never markup.

/** @typedef {Node | string | null | false | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | (() => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes a string stands for the class
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes | string} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  const named = typeof attributes === "string" ? { class: attributes || null } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * Gives `parent` this content, keeping the nodes that it has where it can, so that the focus,
 * a selection and the scroll position outlive each poll.
 * @param {Element} parent
 * @param {(Child | Child[])[]} content
 */
export function update(parent, ...content) {
  patchChildren(parent, h("div", "", ...content));
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function patchChildren(shown, wanted) {
  const [old, fresh] = [[...shown.childNodes], [...wanted.childNodes]];
  for (const node of old.slice(fresh.length)) node.remove();
  fresh.forEach((node, index) => {
    const present = old[index];
    if (!present) shown.append(node);
    else if (present.nodeName !== node.nodeName) present.replaceWith(node);
    else if (present instanceof Element && node instanceof Element) patch(present, node);
    else if (present.nodeValue !== node.nodeValue) present.nodeValue = node.nodeValue;
  });
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function patch(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    // Whether a <details> is open is the reader's choice.
    if (name !== "open" && !wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  if (shown instanceof HTMLElement && wanted instanceof HTMLElement) shown.onclick = wanted.onclick;
  patchChildren(shown, wanted);
}
