// The recording, and its layout in rows. Times are in seconds from its start.
"use strict";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const seconds = micros => micros / 1e6;
const text = index => data.texts[index || 0];
const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const sum = (list, f) => list.reduce((total, item) => total + f(item), 0);
const byName = new Intl.Collator("en", {numeric: true}).compare;
const END = seconds(data.end);
const ROW = 18, LANE_HEAD = 18, LANE_FOOT = 5, BUDGET = 64;
const MANY_NODES = 20;

function duration(t) {
  let ms = Math.round(t * 1000), out = "";
  for (const [unit, size] of [["d", 864e5], ["h", 36e5], ["m", 6e4]]) {
    if (ms >= size) out += Math.floor(ms / size) + unit;
    ms %= size;
  }
  return ms || !out ? out + ms / 1000 + "s" : out;
}

// Each step lasts until the next, or until its subject goes.
function subject(history, readStep) {
  const gone = history.gone !== undefined, to = gone ? seconds(history.gone) : END;
  const spans = history.steps.map((step, i, steps) =>
    ({from: seconds(step[0]), to: i + 1 < steps.length ? seconds(steps[i + 1][0]) : to, ...readStep(step)}));
  return {name: history.name, id: (history.ns ? text(history.ns) + "/" : "") + history.name, spans, gone, to};
}

const pods = (data.pods || []).map(history => ({
  ...subject(history, step => ({state: text(step[1]), node: text(step[2]), note: text(step[3])})),
  workload: text(history.of),
  marks: (history.marks || []).map(m => ({from: seconds(m[0]), to: seconds(m[1]), count: m[2], actor: text(m[3]), refusal: text(m[4])})),
}));
const marks = pods.flatMap(pod => pod.marks);

const budgets = (data.budgets || []).map(history => {
  const budget = subject(history, step => ({healthy: step[1], needed: step[2]})), spans = budget.spans;
  // Pods that come up for the first time have not fallen below their budget.
  const met = spans.findIndex(s => s.needed > 0 && s.healthy >= s.needed);
  const first = spans[0].healthy === 0 ? Math.max(met, 0) : 0;
  spans.forEach((s, i) => { s.starting = i < first; s.below = !s.starting && s.healthy < s.needed; });
  const counted = spans.slice(first), below = spans.filter(s => s.below);
  return {
    ...budget, fell: below.length > 0, below: sum(below, s => s.to - s.from), moves: counted.length,
    lowest: counted.reduce((n, s) => Math.min(n, s.healthy), Infinity),
    least: counted.reduce((n, s) => Math.min(n, s.healthy, s.needed), Infinity),
    most: spans.reduce((n, s) => Math.max(n, s.healthy, s.needed), 1),
  };
}).sort((a, b) => b.fell - a.fell || b.below - a.below || (b.moves > 1) - (a.moves > 1) || byName(a.id, b.id));

// A node that comes back under the same name keeps its lane. The lane "" holds pods without a node.
const lanes = (() => {
  const found = new Map();
  const laneOf = name => found.get(name) || found.set(name, {name, spans: [], bars: []}).get(name);
  for (const history of data.nodes || []) {
    const node = subject(history, step => ({state: text(step[1])})), lane = laneOf(node.name);
    lane.spans = lane.spans.concat(node.spans);
    lane.gone = node.gone;
  }
  for (const pod of pods) {
    const bars = [];
    for (const span of pod.spans) {
      if (bars.at(-1)?.node !== span.node) bars.push({pod, node: span.node, from: span.from, spans: [], marks: []});
      bars.at(-1).spans.push(span);
      bars.at(-1).to = span.to;
    }
    // Every pod waits a moment for the scheduler; only a longer wait is worth a bar.
    if (bars.length > 1 && !bars[0].node && bars[0].to - bars[0].from < 1) bars.shift();
    for (const mark of pod.marks) (bars.findLast(bar => bar.from <= mark.from) || bars[0]).marks.push(mark);
    for (const bar of bars) {
      bar.words = `${pod.id} ${pod.workload} ${bar.node}`.toLowerCase();
      laneOf(bar.node).bars.push(bar);
    }
  }
  const all = [...found.values()];
  for (const lane of all) {
    lane.bars.sort((a, b) => a.from - b.from || byName(a.pod.id, b.pod.id));
    lane.disturbed = lane.gone || lane.spans.some(s => s.state !== "Ready") || lane.bars.some(bar => bar.marks.length);
  }
  const rank = lane => !lane.name ? (lane.bars.length > 12 ? 3 : 0) : all.length > MANY_NODES && lane.disturbed ? 1 : 2;
  return all.sort((a, b) => rank(a) - rank(b) || byName(a.name, b.name));
})();

// Stretches in which something was disrupted.
const disruptions = [
  ...marks,
  ...lanes.flatMap(lane => lane.spans.filter(s => s.from > 0 && s.state !== "Ready").map(s => ({from: s.from, to: s.from}))),
  ...pods.filter(pod => pod.gone).map(pod => ({from: pod.to, to: pod.to})),
];

// The layouts give items in order of their tops, for those that match every term.
function layOutBudgets(terms) {
  const items = budgets.filter(budget => terms.every(term => budget.id.toLowerCase().includes(term)));
  // A filter for a node or a pod leaves the budgets of the namespaces in view.
  const namespaceOf = s => s.id.slice(0, s.id.indexOf("/"));
  const namespaces = new Set(items.length ? [] : lanes.flatMap(lane => matchingBars(lane, terms)).map(bar => namespaceOf(bar.pod)));
  const shown = items.length ? items : budgets.filter(budget => namespaces.has(namespaceOf(budget)));
  return {items: shown.map((budget, i) => ({budget, top: i * BUDGET, height: BUDGET})), height: shown.length * BUDGET};
}

function matchingBars(lane, terms) {
  return lane.bars.filter(bar => terms.every(term => bar.words.includes(term)));
}

function layOutLanes(terms) {
  const items = [];
  let top = 0;
  for (const lane of lanes) {
    const bars = matchingBars(lane, terms), rows = [];
    if (!bars.length && !terms.every(term => lane.name.toLowerCase().includes(term))) continue;
    for (const bar of bars) {
      const row = rows.find(row => row.at(-1).pod.gone && row.at(-1).to < bar.from || !bar.node && row.at(-1).to < bar.from);
      if (row) row.push(bar); else rows.push([bar]);
    }
    const height = LANE_HEAD + rows.length * ROW + LANE_FOOT;
    items.push({lane, top, height});
    rows.forEach((row, i) => row.forEach(bar => items.push({bar, top: top + LANE_HEAD + i * ROW, height: ROW})));
    top += height;
  }
  return {items, height: top};
}

function latest(lines) {
  return lines.length > 14 ? [`… ${lines.length - 14} earlier`, ...lines.slice(-14)] : lines;
}

function describeMark(mark) {
  if (!mark.refusal) return `evicted by ${mark.actor}`;
  return `eviction by ${mark.actor} refused${mark.count > 1 ? ` ${mark.count} times, until ${duration(mark.to)}` : ""}: ${mark.refusal}`;
}

function describeBudget(budget) {
  return budget.fell ? `below for ${duration(budget.below)}` : "never below";
}

// The details of an item. t is the time under the pointer, if there is one.
function describe({bar, lane, budget}, t) {
  const line = (at, what) => `${duration(at)}  ${what}`;
  if (budget) {
    const here = budget.spans.filter(s => t === undefined || s.from <= t && t <= s.to);
    return [`Budget ${budget.id}`, `Lowest ${budget.lowest} healthy, ${describeBudget(budget)}`,
      ...latest(here.map(s => line(s.from, `${s.healthy} healthy, needs ${s.needed}${s.starting ? " (starting)" : ""}`)))].join("\n");
  }
  if (lane) {
    if (!lane.name) return "No node\nPods that waited a second or more for a node, or never got one.";
    const lines = lane.spans.flatMap((s, i) => {
      const removed = i + 1 < lane.spans.length ? lane.spans[i + 1].from > s.to : lane.gone;
      return removed ? [line(s.from, s.state), line(s.to, "gone")] : [line(s.from, s.state)];
    });
    return [`Node ${lane.name}`, ...(lines.length ? latest(lines) : ["Pods name it, but it does not exist."])].join("\n");
  }
  const pod = bar.pod, events = [
    ...pod.marks.map(m => [m.from, describeMark(m)]),
    ...pod.spans.map(s => [s.from, s.state + (s.node && ` on ${s.node}`) + (s.note && ` (${s.note})`)]),
    ...(pod.gone ? [[pod.to, "gone"]] : []),
  ].sort((a, b) => a[0] - b[0]);
  return [`Pod ${pod.id}`, pod.workload || "no controller", ...latest(events.map(e => line(...e)))].join("\n");
}
