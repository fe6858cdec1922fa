// Elements and wording. Strings only ever become text nodes, so a tenant's text is never markup.

// `properties` are the element's own, besides `style` and `dataset`, which are merged in.
export function element(tag, { style = {}, dataset = {}, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style)) made.style.setProperty(name, value);
  Object.assign(made.dataset, dataset);
  made.append(...children.filter((child) => child !== null && child !== undefined));
  return made;
}

// Leaves alone the children that have not changed, so that a selection survives an update.
export function show(id, children) {
  const parent = document.getElementById(id);
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(child);
    else if (typeof child === "string" ? old.data !== child : !old.isEqualNode(child)) {
      old.replaceWith(child);
    }
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

export const key = (colour, kind = "") =>
  element("i", { className: `key ${kind}`, style: { "--colour": colour } });

const decimal = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const number = (value) => decimal.format(value);

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function amount(resource, value) {
  if (resource === "cpu") return count(value, "CPU");
  if (resource.endsWith("/gpu")) return count(value, "GPU");
  if (resource === "memory") return `${number(value / 2 ** 30)} GiB`;
  return `${number(value)} ${resource}`;
}

export function span(millis) {
  const seconds = Math.max(Math.round(millis / 1000), 0);
  const minutes = Math.floor(seconds / 60);
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 120) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} d`;
}

const PALETTE = ["#3f6fe0", "#19a598", "#d9569b", "#7fae2e", "#8560d8", "#35aee2", "#b9773d", "#2b7a57"];
const colours = new Map();

// A queue keeps its colour for as long as the page is open.
export function colourOf(queue) {
  if (!colours.has(queue)) colours.set(queue, PALETTE[colours.size % PALETTE.length]);
  return colours.get(queue);
}
