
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
const startOf = s => s.initial ? FIRST : s.from;
const endOf = s => s.final ? LAST : s.to;
const shows = s => endOf(s) >= view.from && startOf(s) <= view.to;
const isDark = span => span.state === "Terminating" || span.state === "Failed";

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
  const x = clampX(startOf(span));
  return [x, Math.max(clampX(endOf(span)) - x, 1.5)];
}

function widthOf(g, words, weight = "") {
  g.font = weight + " 11px system-ui, sans-serif";
  return g.measureText(words).width;
}

function label(g, words, x, y, room, colour, weight = "") {
  if (room < 24) return;
  g.fillStyle = colour;
  const width = widthOf(g, words, weight);
  if (width > room) words = words.slice(0, Math.max(Math.floor(words.length * room / width) - 2, 0)).replace(/…$/, "") + "…";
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
function symbol(g, refused, x, y, scale = 1) {
  g.save();
  g.transform(scale, 0, 0, scale, x, y);
  const path = new Path2D(refused ? "M-4 -4l8 8m0 -8l-8 8" : "M0 -6l6 6l-6 6l-6 -6z");
  for (const [colour, width] of [[colours.paper, refused ? 5 : 2.5], [colours.alarm, refused ? 2.5 : 0]]) {
    Object.assign(g, {strokeStyle: colour, lineWidth: width, lineCap: "round", fillStyle: colours.ink});
    if (width) g.stroke(path); else g.fill(path);
  }
  g.restore();
}

function ticks() {
  const least = (view.to - view.from) / view.width * 90;
  const sizes = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200];
  const size = sizes.find(size => size >= least) || 86400 * Math.ceil(least / 86400), found = [];
  for (let i = Math.max(Math.ceil(view.from / size), 0); i * size <= view.to; i++) found.push(i * size);
  return found;
}

function drawAxis(canvas) {
  const g = begin(canvas, view.left + view.width, AXIS), overall = t => view.left + (t - FIRST) / WHOLE * view.width;
  label(g, view.left > 120 ? `whole run, ${roughly(END)}` : "whole run", 0, OVERVIEW / 2, view.left - 6, colours.faint);
  box(g, colours.absent, view.left, 0, view.width, OVERVIEW);
  box(g, colours.healthy, overall(view.from), 0, Math.max(overall(view.to) - overall(view.from), 3), OVERVIEW, 0.35);
  for (const x of new Set(disruptions.map(d => Math.round(overall(d.from))))) box(g, colours.ink, x, 4, 1, OVERVIEW - 8);
  for (const t of ticks()) {
    box(g, colours.faint, xOf(t), AXIS - 14, 1, 14);
    if (xOf(t) + 4 + widthOf(g, duration(t)) < view.left + view.width) label(g, duration(t), xOf(t) + 4, AXIS - 8, 86, colours.faint);
  }
  if (xOf(0) - view.left > 50) label(g, "before", view.left + 4, AXIS - 8, 46, colours.faint, "italic");
}

function drawBudget(g, {budget, top}) {
  const floor = Math.max(budget.least - 1, 0), bottom = top + BUDGET - 4, room = view.left - 6;
  const yOf = n => bottom - Math.max(n - floor, 0) / Math.max(budget.most - floor, 1) * (BUDGET - 22);
  box(g, colours.rule, 0, top + BUDGET - 1, view.left + view.width, 1);
  label(g, budget.id, 0, top + 14, room, colours.ink, "bold");
  label(g, `lowest: ${budget.lowest}${view.left > 120 ? " healthy" : ""}`, 0, top + 30, room, colours.faint);
  label(g, view.left > 120 ? describeBudget(budget) : describeBudget(budget).replace(" budget", ""), 0, top + 45, room, budget.fell ? colours.alarm : colours.faint, budget.fell ? "bold" : "");
  inPlot(g, top, BUDGET, () => {
    const healthy = new Path2D(), needed = new Path2D();
    for (const span of budget.spans.filter(shows)) {
      const [x, width] = extent(span), y = yOf(span.healthy), right = clampX(endOf(span));
      box(g, colours.healthy, x, y, right - x, bottom - y, 0.12);
      if (span.below) box(g, colours.alarm, x, top, width, BUDGET - 1, width < 4 ? 0.6 : 0.25);
      for (const [path, level] of [[healthy, y], [needed, yOf(span.needed)]]) {
        path.lineTo(x, level);
        path.lineTo(right, level);
      }
      const start = Math.max(x, view.left) + 4, space = Math.min(right, view.left + view.width) - start;
      const full = `${span.healthy} healthy, needs ${span.needed}`, spent = span.healthy === span.needed && span.needed > 0 && !span.starting;
      const words = space > 8 && [spent ? full + ": none to spare" : full, full, `${span.healthy}`].find(words => widthOf(g, words) < space);
      if (words) label(g, words, start, top + 9, Math.max(space, 24), colours.ink);
    }
    Object.assign(g, {strokeStyle: colours.healthy, lineWidth: 2.5}).stroke(healthy);
    g.setLineDash([4, 4]);
    Object.assign(g, {strokeStyle: colours.ink, lineWidth: 1}).stroke(needed);
  });
}

function drawLane(g, {lane, top, height, thin}, windowTop, windowHeight) {
  const y = Math.max(top, windowTop), tall = Math.min(top + height, windowTop + windowHeight + 1) - y - 1;
  box(g, colours.faint, 0, top + height - 1, view.left + view.width, 1, 0.5);
  label(g, lane.name || "no node", 0, Math.min(y + 10, top + height - 10), view.left - 6, colours.ink, lane.name ? "bold" : "italic");
  if (!lane.name) return;
  inPlot(g, y, tall, () => {
    const caption = (words, [x, width], colour) =>
      thin && lane.bars.length || label(g, words, Math.max(x, view.left) + 4, top + 9, x + width - Math.max(x, view.left) - 6, colour, "bold");
    let from = FIRST;
    for (const span of [...lane.spans, ...(lane.gone || !lane.spans.length ? [{from: LAST}] : [])]) {
      const gap = {from, to: startOf(span)};
      if (gap.to > from && inView(gap)) {
        box(g, colours.absent, extent(gap)[0], y, extent(gap)[1], tall);
        caption(from > FIRST ? "gone" : "absent", extent(gap), colours.faint);
      }
      from = endOf(span);
    }
    for (const span of lane.spans.filter(s => s.state !== "Ready" && shows(s))) {
      const [x, width] = extent(span);
      if (span.state.endsWith("cordoned")) box(g, colours.cordoned, x, y, width, tall, 0.3);
      if (span.state.startsWith("not")) hatch(g, colours.alarm, x, Math.max(y, thin ? top : top + LANE_HEAD - 3), width, tall);
      caption(span.state.replace(/^Ready, /, ""), [x, width], colours.ink);
    }
  });
}

// A name goes where no mark is in its way, on colours that are all light or all dark.
// The result says whether there was room to read it.
function drawName(g, bar, y) {
  const pieces = [];
  for (const span of bar.spans.filter(shows)) {
    const last = pieces.at(-1), right = Math.min(xOf(endOf(span)), view.left + view.width);
    if (last && isDark(last.span) === isDark(span) && last.span.note === span.note) last.right = right;
    else pieces.push({span, left: Math.max(xOf(startOf(span)), view.left), right});
  }
  for (const piece of pieces) {
    for (const mark of bar.marks) {
      if (xOf(mark.to) + 6 < piece.left || xOf(mark.from) - 6 > piece.right) continue;
      if (xOf(mark.from) - piece.left >= Math.min(piece.right - xOf(mark.to), 60)) piece.right = xOf(mark.from) - 6;
      else piece.left = xOf(mark.to) + 4;
    }
    piece.room = piece.right - piece.left - 8;
  }
  if (!pieces.length) return;
  const {span, left, room} = pieces.reduce((best, p) => p.room > best.room && (best.room < 90 || p.span.note) ? p : best);
  // Where room is short, the template's hash goes first.
  const name = widthOf(g, bar.pod.name) > room ? bar.pod.name.replace(/-[^aeiou.-]{8,10}-(?=[^.-]{5}$)/, "…") : bar.pod.name;
  label(g, name + (span.note && ` · ${span.note}`), left + 5, y, room, isDark(span) ? "#fff" : "#111");
  return room >= 70;
}

function drawMark(g, bar, mark, {top, height, thin}, named) {
  const x = clampX(mark.from), last = clampX(mark.to), middle = top + height / 2, scale = thin ? 0.5 : 1;
  if (mark.count > 1) {
    box(g, colours.alarm, x, top + height - (thin ? 2 : 4), last - x, thin ? 2 : 3);
    const left = Math.max(x, view.left) + 10, room = Math.min(last, view.left + view.width) - left - 8;
    const words = `${named ? "" : bar.pod.name + " "}refused ${mark.count} times`, why = mark === bar.marks.at(-1) && room > 300 ? `: ${mark.refusal}` : "";
    const colour = isDark(bar.spans.findLast(s => s.from <= mark.from) || {}) ? "#fff" : "#111";
    if (!thin) label(g, widthOf(g, words) < room ? words + why : `×${mark.count}`, left, middle - 1, room, colour);
    symbol(g, true, last, middle, scale);
  }
  symbol(g, !!mark.refusal, x, middle, scale);
}

function drawBar(g, item) {
  const {bar, top, height, thin} = item;
  if (!shows(bar)) return;
  for (const span of bar.spans.filter(shows)) {
    const [x, width] = extent(span);
    box(g, colours[span.state], x, thin ? top : top + 1, width, thin ? height - 1 : height - 2);
  }
  const named = !thin && drawName(g, bar, top + height / 2);
  for (const mark of bar.marks.filter(inView)) drawMark(g, bar, mark, item, named);
}

function drawPane(pane) {
  const top = pane.element.scrollTop, height = Math.min(pane.element.clientHeight, pane.layout.height);
  const g = begin(pane.canvas, view.left + view.width, height);
  for (const t of ticks()) box(g, colours.rule, xOf(t), 0, 1, height, 0.6);
  g.translate(0, -top);
  const items = pane.layout.items.filter(item => item.top <= top + height && item.top + item.height >= top);
  for (const item of items.filter(item => !item.bar)) (item.lane ? drawLane : drawBudget)(g, item, top, height);
  inPlot(g, top, height, () => items.filter(item => item.bar).forEach(item => drawBar(g, item)));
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
