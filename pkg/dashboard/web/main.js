// Follows the scheduler's feed, and draws the latest frame. All that the page ever sends is the id
// of the job that is open, which asks for its explanation.
import { showMap } from "./map.js";
import { showEvictions, showIdle, showLine, showQueues, showTotals } from "./panels.js";
import { show } from "./text.js";

const RETRY_MS = 2000;
const LABELS = { live: "Live", standby: "Standing by", lost: "Connection lost; trying again" };

let socket;
let unread = null; // a hidden tab draws nothing, so it parses nothing either
let frame = null;
let openId = "";
let isDue = false;

function setState(state) {
  document.body.dataset.state = state;
  show("status", [LABELS[state]]);
}

function ask(id) {
  openId = id;
  if (socket.readyState === WebSocket.OPEN) socket.send(id);
}

function draw() {
  isDue = false;
  const started = performance.now();
  if (unread) {
    frame = JSON.parse(unread);
    unread = null;
    setState(frame.standby ? "standby" : "live");
  }
  if (!frame || frame.standby) return;
  if (openId && !frame.jobs.line.some((job) => job.id === openId)) ask("");
  showTotals(frame);
  showQueues(frame);
  showIdle(frame);
  showMap(frame);
  showLine(frame, openId);
  showEvictions(frame);
  performance.clearMeasures("draw");
  performance.measure("draw", { start: started });
}

function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/feed`);
  socket.onopen = () => ask(openId);
  socket.onmessage = ({ data }) => {
    unread = data;
    redraw();
  };
  socket.onclose = () => {
    unread = null;
    setState("lost");
    setTimeout(connect, RETRY_MS);
  };
}

// A row may be replaced between a press and its click, so the press is what counts for a pointer.
function toggle(event) {
  const id = event.target.closest("tr")?.dataset.id;
  const isByKeyboard = event.type === "click" && event.detail === 0;
  if (!id || !(isByKeyboard || (event.type === "mousedown" && event.button === 0))) return;
  ask(id === openId ? "" : id);
  redraw();
}

document.getElementById("line").addEventListener("mousedown", toggle);
document.getElementById("line").addEventListener("click", toggle);
addEventListener("resize", redraw);
connect();
