// The map of nodes: a tile for each, on one canvas, so that thousands stay quick. A tile shows the
// node's accelerators, or else its CPUs, in the colours of the queues that use them.
import { amount, colourOf, element, key, number, show } from "./text.js";

const [RESERVED, OUT_OF_SERVICE] = [1, 2];
const TILE_WIDTHS = [72, 56, 44, 36, 28, 20, 14, 10, 8, 6];
const TALLEST = 300;
const MOST_CELLS = 16;

const canvas = document.getElementById("map");
const tip = document.getElementById("tip");
let drawn = { nodes: [], columns: 1, pitchX: 1, pitchY: 1 };

function unpack([name, state, resource, capacity, idle, ...rest]) {
  const portions = [];
  for (let at = 0; at < rest.length; at += 2) portions.push({ queue: rest[at], size: rest[at + 1] });
  const others = portions.reduce((left, portion) => left - portion.size, capacity - idle);
  return { name, state, resource, capacity, idle, portions, others: others > 1e-6 ? others : 0 };
}

// The largest tiles with which all nodes fit.
function layOut(count, width) {
  const layouts = TILE_WIDTHS.map((tileWidth) => {
    const gap = Math.ceil(tileWidth / 8);
    const tileHeight = tileWidth >= 28 ? tileWidth / 2 : Math.min(tileWidth, 10);
    const columns = Math.max(Math.floor((width + gap) / (tileWidth + gap)), 1);
    const pitchY = tileHeight + gap;
    const pitchX = (width + gap) / columns;
    const height = Math.ceil(count / columns) * pitchY;
    return { tileWidth: Math.floor(pitchX - gap), tileHeight, columns, pitchX, pitchY, height };
  });
  const roomy = layouts.find((layout) => layout.height <= TALLEST / 2 && layout.tileHeight >= 14);
  return roomy ?? layouts.find((layout) => layout.height <= TALLEST) ?? layouts.at(-1);
}

// Runs of [colour, size] that add up to the node's capacity.
function runsOf(node, theme) {
  const idleColour = [theme.idle, theme.reserved, theme.outOfService][node.state];
  return [
    ...node.portions.map((portion) => [colourOf(portion.queue), portion.size]),
    [theme.other, node.others],
    [idleColour, node.idle],
  ];
}

function drawCells(context, node, runs, x, y, { tileWidth, tileHeight }) {
  const rows = node.capacity > 2 ? 2 : 1;
  const width = (tileWidth + 1) / Math.ceil(node.capacity / rows);
  const height = (tileHeight + 1) / rows;
  let cell = 0;
  for (const [colour, size] of runs) {
    context.fillStyle = colour;
    for (const end = Math.min(cell + size, node.capacity); cell < end; cell++) {
      const [left, right] = [0, 1].map((side) => Math.round((Math.floor(cell / rows) + side) * width));
      const [top, bottom] = [0, 1].map((side) => Math.round(((cell % rows) + side) * height));
      context.fillRect(x + left, y + top, right - left - 1, bottom - top - 1);
    }
  }
}

function drawBar(context, node, runs, x, y, { tileWidth, tileHeight }) {
  let left = 0;
  for (const [colour, size] of runs) {
    const width = Math.min((tileWidth * size) / node.capacity, tileWidth - left);
    context.fillStyle = colour;
    context.fillRect(x + left, y, width, tileHeight);
    left += width;
  }
}

function readTheme() {
  const style = getComputedStyle(canvas);
  const names = ["idle", "reserved", "outOfService", "other"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

export function showMap(frame) {
  const margin = 2; // for outlines
  const nodes = frame.nodes.map(unpack);
  const layout = layOut(nodes.length, canvas.clientWidth - 2 * margin);
  const theme = readTheme();
  const height = layout.height + margin;
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.strokeStyle = theme.reserved;
  context.lineWidth = layout.tileWidth >= 28 ? 2 : 1;
  nodes.forEach((node, at) => {
    const x = margin + Math.round((at % layout.columns) * layout.pitchX);
    const y = margin + Math.floor(at / layout.columns) * layout.pitchY;
    const hasCells = node.resource !== "cpu" && node.capacity <= MOST_CELLS && layout.tileWidth >= 28;
    (hasCells ? drawCells : drawBar)(context, node, runsOf(node, theme), x, y, layout);
    const out = context.lineWidth / 2;
    if (node.state === RESERVED) {
      context.strokeRect(x - out, y - out, layout.tileWidth + 2 * out, layout.tileHeight + 2 * out);
    }
  });
  drawn = { nodes, ...layout };

  const entry = (colour, label, kind) => element("span", {}, key(colour, kind), label);
  show("map-key", [
    entry(theme.idle, "idle"),
    entry(theme.reserved, "reserved", "reserved"),
    entry(theme.other, "leaving, or another scheduler's"),
    entry(theme.outOfService, "out of service"),
  ]);
}

function describe(node) {
  const line = (...parts) => element("div", {}, ...parts);
  const state = { [RESERVED]: ", reserved", [OUT_OF_SERVICE]: ", out of service" }[node.state];
  return [
    line(element("b", {}, node.name), state),
    ...node.portions.map(({ queue, size }) => line(key(colourOf(queue)), `${queue}: ${number(size)}`)),
    ...(node.others > 0 ? [line(key("var(--other)"), `others: ${number(node.others)}`)] : []),
    line(`${number(node.idle)} of ${amount(node.resource, node.capacity)} idle`),
  ];
}

canvas.addEventListener("pointermove", (event) => {
  const column = Math.min(Math.floor(event.offsetX / drawn.pitchX), drawn.columns - 1);
  const node = drawn.nodes[Math.floor(event.offsetY / drawn.pitchY) * drawn.columns + column];
  tip.hidden = !node;
  if (!node) return;
  show("tip", describe(node));
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${event.clientY + 16}px`;
});

canvas.addEventListener("pointerleave", () => {
  tip.hidden = true;
});
