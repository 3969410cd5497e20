
// Drawing. Each canvas is the size of its window, and only what shows there is drawn.
const view = {from: 0, to: 1, left: 0, width: 1};
const STATES = ["Pending", "Unready", "Ready", "Terminating", "Succeeded", "Failed"];
const OVERVIEW = 14, AXIS = 36;
const colours = {};
const xOf = t => view.left + (t - view.from) / (view.to - view.from) * view.width;
const timeAt = x => view.from + (x - view.left) / view.width * (view.to - view.from);
const clamp = (n, least, most) => Math.max(least, Math.min(most, n));
const clampX = t => clamp(xOf(t), view.left - 20, view.left + view.width + 20);
const inView = s => s.to >= view.from && s.from <= view.to;
const WHOLE = END > 0 ? END * 1.01 : 1;
// What is still there at the end is drawn to the edge, so that even a run of no length shows.
const endOf = s => s.to === END ? WHOLE : s.to;
const shows = s => endOf(s) >= view.from && s.from <= view.to;

function readColours() {
  const style = getComputedStyle(document.documentElement);
  for (const name of [...STATES, "paper", "ink", "faint", "rule", "absent", "healthy", "alarm", "cordoned"]) {
    colours[name] = style.getPropertyValue("--" + name);
  }
}

function begin(canvas, width, height) {
  const scale = devicePixelRatio, g = canvas.getContext("2d");
  canvas.width = width * scale;
  canvas.height = height * scale;
  Object.assign(canvas.style, {width: width + "px", height: height + "px"});
  g.scale(scale, scale);
  g.textBaseline = "middle";
  return g;
}

function box(g, colour, x, y, width, height, alpha = 1) {
  g.globalAlpha = alpha;
  g.fillStyle = colour;
  g.fillRect(x, y, width, height);
  g.globalAlpha = 1;
}

function extent(span) {
  const x = clampX(span.from);
  return [x, Math.max(clampX(endOf(span)) - x, 1.5)];
}

function label(g, words, x, y, room, colour, weight = "") {
  if (room < 24) return;
  g.font = weight + " 11px system-ui, sans-serif";
  g.fillStyle = colour;
  const width = g.measureText(words).width;
  if (width > room) words = words.slice(0, Math.max(Math.floor(words.length * room / width) - 2, 0)) + "…";
  g.fillText(words, x, y, room);
}

// Runs draw with the labels on the left out of reach.
function inPlot(g, top, height, draw) {
  g.save();
  g.beginPath();
  g.rect(view.left, top, view.width, height);
  g.clip();
  draw();
  g.restore();
}

function hatch(g, colour, x, y, width, height) {
  box(g, colour, x, y, width, height, 0.15);
  for (let stripe = x; stripe < x + width; stripe += 6) box(g, colour, stripe, y, 1.5, height, 0.55);
}

// A diamond for an eviction, a cross for a refusal.
function symbol(g, refused, x, y) {
  const path = new Path2D(refused ? `M${x - 4} ${y - 4}l8 8m0 -8l-8 8` : `M${x} ${y - 6}l6 6l-6 6l-6 -6z`);
  for (const [colour, width] of [[colours.paper, refused ? 5 : 2.5], [colours.alarm, refused ? 2.5 : 0]]) {
    Object.assign(g, {strokeStyle: colour, lineWidth: width, lineCap: "round", fillStyle: colours.ink});
    if (width) g.stroke(path); else g.fill(path);
  }
}

function ticks() {
  const least = (view.to - view.from) / view.width * 90;
  const sizes = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200];
  const size = sizes.find(size => size >= least) || 86400 * Math.ceil(least / 86400), found = [];
  for (let i = Math.ceil(view.from / size); i * size <= view.to; i++) found.push(i * size);
  return found;
}

function drawAxis(canvas) {
  const g = begin(canvas, view.left + view.width, AXIS), overall = t => view.left + t / WHOLE * view.width;
  label(g, view.left > 120 ? `whole run, ${duration(END)}` : "whole run", 0, OVERVIEW / 2, view.left - 6, colours.faint);
  box(g, colours.absent, view.left, 0, view.width, OVERVIEW);
  box(g, colours.healthy, overall(view.from), 0, Math.max(overall(view.to) - overall(view.from), 3), OVERVIEW, 0.35);
  for (const x of new Set(disruptions.map(d => Math.round(overall(d.from))))) box(g, colours.ink, x, 4, 1, OVERVIEW - 8);
  for (const t of ticks()) {
    box(g, colours.faint, xOf(t), AXIS - 14, 1, 14);
    label(g, duration(t), xOf(t) + 4, AXIS - 8, 86, colours.faint);
  }
}

function drawBudget(g, {budget, top}) {
  const floor = Math.max(budget.least - 1, 0), bottom = top + BUDGET - 4, room = view.left - 6;
  const yOf = n => bottom - Math.max(n - floor, 0) / Math.max(budget.most - floor, 1) * (BUDGET - 22);
  box(g, colours.rule, 0, top + BUDGET - 1, view.left + view.width, 1);
  label(g, budget.id, 0, top + 14, room, colours.ink, "bold");
  label(g, `budget; lowest ${budget.lowest}`, 0, top + 30, room, colours.faint);
  label(g, describeBudget(budget), 0, top + 45, room, budget.fell ? colours.alarm : colours.faint, budget.fell ? "bold" : "");
  inPlot(g, top, BUDGET, () => {
    const healthy = new Path2D(), needed = new Path2D();
    for (const span of budget.spans.filter(shows)) {
      const [x, width] = extent(span), y = yOf(span.healthy), right = clampX(endOf(span));
      box(g, colours.healthy, x, y, right - x, bottom - y, 0.12);
      if (span.below) box(g, colours.alarm, x, top, width, BUDGET - 1, width < 4 ? 0.8 : 0.25);
      for (const [path, level] of [[healthy, y], [needed, yOf(span.needed)]]) {
        path.lineTo(x, level);
        path.lineTo(right, level);
      }
      const start = Math.max(x, view.left) + 4, space = Math.min(right, view.left + view.width) - start;
      const words = space > 130 ? `${span.healthy} healthy, needs ${span.needed}` : String(span.healthy);
      if (space > 6 * String(span.healthy).length) label(g, words, start, top + 9, Math.max(space, 24), colours.ink);
    }
    Object.assign(g, {strokeStyle: colours.healthy, lineWidth: 2.5}).stroke(healthy);
    g.setLineDash([4, 4]);
    Object.assign(g, {strokeStyle: colours.ink, lineWidth: 1}).stroke(needed);
  });
}

function drawLane(g, {lane, top, height}, windowTop, windowHeight) {
  const y = Math.max(top, windowTop), tall = Math.min(top + height, windowTop + windowHeight) - y;
  box(g, colours.faint, 0, top + height - 1, view.left + view.width, 1, 0.5);
  label(g, lane.name || "no node", 0, Math.min(y + 10, top + height - 10), view.left - 6, colours.ink, lane.name ? "bold" : "italic");
  if (!lane.name) return;
  inPlot(g, y, tall, () => {
    const caption = (words, [x, width], colour) =>
      label(g, words, Math.max(x, view.left) + 4, top + 9, x + width - Math.max(x, view.left) - 6, colour, "bold");
    let from = 0;
    for (const span of [...lane.spans, ...(lane.gone || !lane.spans.length ? [{from: WHOLE}] : [])]) {
      const gap = {from, to: span.from};
      if (gap.to > from && inView(gap)) {
        box(g, colours.absent, extent(gap)[0], y, extent(gap)[1], tall);
        caption(from ? "gone" : "absent", extent(gap), colours.faint);
      }
      from = span.to;
    }
    for (const span of lane.spans.filter(s => s.state !== "Ready" && shows(s))) {
      const [x, width] = extent(span);
      if (span.state.endsWith("cordoned")) box(g, colours.cordoned, x, y, width, tall, 0.3);
      if (span.state.startsWith("not")) hatch(g, colours.alarm, x, Math.max(y, top + LANE_HEAD - 3), width, tall);
      caption(span.state.replace(/^Ready, /, ""), [x, width], colours.ink);
    }
  });
}

function drawBar(g, {bar, top}) {
  if (!shows(bar)) return;
  inPlot(g, top, ROW, () => {
    const middle = top + ROW / 2;
    let widest = {room: 0};
    for (const span of bar.spans.filter(shows)) {
      const [x, width] = extent(span), start = Math.max(x, view.left) + 8;
      const room = Math.min(x + width, view.left + view.width) - start - 6;
      box(g, colours[span.state], x, top + 1, width, ROW - 2);
      if (room > widest.room && widest.room < 190) widest = {room, start, span};
    }
    const blocked = bar.marks.find(m => m.refusal && inView(m) && xOf(m.from) > widest.start + 60);
    if (widest.span) {
      const {state, note} = widest.span, room = blocked ? Math.min(widest.room, xOf(blocked.from) - widest.start - 8) : widest.room;
      label(g, bar.pod.name + (note && ` · ${note}`), widest.start, middle, room, state === "Terminating" || state === "Failed" ? "#fff" : "#111");
    }
    for (const mark of bar.marks.filter(inView)) {
      const x = clampX(mark.from), last = clampX(mark.to);
      if (mark.count > 1) {
        box(g, colours.alarm, x, top + ROW - 4, last - x, 3);
        symbol(g, true, last, middle);
        const words = `refused ${mark.count} times`, right = Math.min(last, view.left + view.width), wide = right - Math.max(x, view.left) > 140;
        if (right - Math.max(x, view.left) > 50) label(g, wide ? words : `×${mark.count}`, right - (wide ? 125 : 38), middle - 1, wide ? 116 : 30, "#111", "bold");
      }
      symbol(g, !!mark.refusal, x, middle);
    }
  });
}

function drawPane(pane) {
  const top = pane.element.scrollTop, height = Math.min(pane.element.clientHeight, pane.layout.height);
  const g = begin(pane.canvas, view.left + view.width, height);
  for (const t of ticks()) box(g, colours.rule, xOf(t), 0, 1, height, 0.6);
  g.translate(0, -top);
  for (const item of pane.layout.items) {
    if (item.top > top + height) break;
    if (item.top + item.height < top) continue;
    (item.bar ? drawBar : item.lane ? drawLane : drawBudget)(g, item, top, height);
  }
  const item = pane.layout.items[pane.chosen];
  if (item) {
    const [x, width] = item.bar ? extent(item.bar) : [1, view.left + view.width - 2];
    Object.assign(g, {strokeStyle: colours.ink, lineWidth: 2}).strokeRect(x, item.top + 1, width, item.height - 2);
  }
}

function drawLegend(list) {
  const swatch = (colour, alpha) => g => box(g, colours[colour], 0, 1, 18, 12, alpha);
  list.replaceChildren(...[
    ...STATES.map(state => [state, swatch(state)]),
    ["evicted", g => symbol(g, false, 9, 7)], ["refused", g => symbol(g, true, 9, 7)],
    ["cordoned", swatch("cordoned", 0.3)], ["node not Ready", g => hatch(g, colours.alarm, 0, 1, 18, 12)],
    ["healthy", g => box(g, colours.healthy, 0, 6, 18, 2.5)], ["needed", g => [0, 7, 14].forEach(x => box(g, colours.ink, x, 7, 4, 1))],
    ["below budget", swatch("alarm", 0.25)],
  ].map(([words, paint]) => {
    const entry = document.createElement("li"), canvas = document.createElement("canvas");
    paint(begin(canvas, 18, 14));
    entry.append(canvas, words);
    return entry;
  }));
}
