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
const ROW = 18, THIN_ROW = 3, LANE_HEAD = 18, LANE_FOOT = 5, BUDGET = 64;
const MANY_NODES = 20, MANY_BARS = 400, MANY_WAITING = 30;

function duration(t) {
  let ms = Math.round(t * 1000), out = "";
  for (const [unit, size] of [["d", 864e5], ["h", 36e5], ["m", 6e4]]) {
    if (ms >= size) out += Math.floor(ms / size) + unit;
    ms %= size;
  }
  return ms || !out ? out + ms / 1000 + "s" : out;
}

const roughly = t => duration(t < 10 ? t : Math.round(t));

// Each step lasts until the next, or until its subject goes.
function subject(history, readStep) {
  const gone = history.gone !== undefined, to = gone ? seconds(history.gone) : END;
  const spans = history.steps.map((step, i, steps) => ({
    from: seconds(step[0]), to: i + 1 < steps.length ? seconds(steps[i + 1][0]) : to,
    initial: i === 0 && step[0] === 0, final: i + 1 === steps.length && !gone, ...readStep(step),
  }));
  return {name: history.name, id: (history.ns ? text(history.ns) + "/" : "") + history.name, spans, gone, to};
}

const pods = (data.pods || []).map(history => ({
  ...subject(history, step => ({state: text(step[1]), node: text(step[2]), note: text(step[3])})),
  workload: text(history.of),
  marks: (history.marks || []).map(m => ({from: seconds(m[0]), to: seconds(m[1]), count: m[2], actor: text(m[3]), refusal: text(m[4])})),
}));
const marks = pods.flatMap(pod => pod.marks);

// Pods that come up for the first time have not fallen below their budget. The start-up
// lasts until the budget is first met, and from then on for as long as nothing is lost.
function endOfStartUp(spans) {
  if (spans[0].healthy > 0) return 0;
  let i = Math.max(spans.findIndex(s => s.needed > 0 && s.healthy >= s.needed), 0);
  while (i + 1 < spans.length && spans[i + 1].healthy >= Math.max(spans[i].healthy, spans[i + 1].needed)) i++;
  return i;
}

// Refusals with no eviction between them are drawn as one, whatever their messages.
function runsOf(marks) {
  const runs = [];
  for (const mark of marks) {
    const run = runs.at(-1);
    if (run?.refusal && mark.refusal) Object.assign(run, mark, {from: run.from, count: run.count + mark.count});
    else runs.push({...mark});
  }
  return runs;
}

const budgets = (data.budgets || []).map(history => {
  const budget = subject(history, step => ({healthy: step[1], needed: step[2]})), spans = budget.spans;
  const first = endOfStartUp(spans);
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
  const laneOf = name => found.get(name) || found.set(name, {name, spans: [], bars: [], disruptions: []}).get(name);
  for (const history of data.nodes || []) {
    const node = subject(history, step => ({state: text(step[1])})), lane = laneOf(node.name);
    // A new node is not Ready at first, which disrupts nothing.
    node.spans.forEach((s, i) => { s.disrupted = s.state !== "Ready" && (i > 0 || s.state !== "not Ready" || node.spans.length === 1); });
    lane.spans = lane.spans.concat(node.spans);
    lane.disruptions.push(...node.spans.filter(s => s.disrupted && !s.initial).map(s => s.from), ...(node.gone ? [node.to] : []));
    lane.gone = node.gone;
  }
  for (const pod of pods) {
    const bars = [];
    for (const span of pod.spans) {
      if (bars.at(-1)?.node !== span.node) bars.push({pod, node: span.node, initial: span.initial, from: span.from, spans: [], marks: []});
      bars.at(-1).spans.push(span);
      Object.assign(bars.at(-1), {to: span.to, final: span.final});
    }
    // Every pod waits a moment for the scheduler; only a longer wait is worth a bar.
    if (bars.length > 1 && !bars[0].node && bars[0].to - bars[0].from < 1) bars.shift();
    for (const mark of pod.marks) (bars.findLast(bar => bar.from <= mark.from) || bars[0]).marks.push(mark);
    for (const bar of bars) {
      bar.marks = runsOf(bar.marks);
      bar.words = `${pod.id} ${pod.workload} ${bar.node}`.toLowerCase();
      laneOf(bar.node).bars.push(bar);
    }
  }
  const all = [...found.values()];
  for (const lane of all) {
    lane.bars.sort((a, b) => a.from - b.from || byName(a.pod.id, b.pod.id));
    const times = [...lane.disruptions, ...lane.bars.flatMap(bar => bar.marks.map(m => m.from))];
    lane.disruptedAt = times.reduce((a, b) => Math.min(a, b), Infinity);
    lane.disrupted = times.length > 0 || lane.spans.some(s => s.disrupted);
  }
  const many = all.filter(lane => lane.name).length > MANY_NODES;
  const rank = lane => !lane.name ? (lane.bars.length > MANY_WAITING ? 3 : 0) : many && lane.disrupted ? 1 : 2;
  return all.sort((a, b) => rank(a) - rank(b) || many && a.disruptedAt - b.disruptedAt || byName(a.name, b.name));
})();

// Stretches in which something was disrupted.
const disruptions = [
  ...marks,
  ...[
    ...lanes.flatMap(lane => lane.disruptions),
    ...pods.flatMap(pod => pod.spans.filter((s, i) => i > 0 && pod.spans[i - 1].state === "Ready" && s.state !== "Succeeded").map(s => s.from)),
    ...pods.filter(pod => pod.gone).map(pod => pod.to),
    ...budgets.flatMap(budget => budget.spans.filter(s => s.below && s.to < END).map(s => s.to)),
  ].map(t => ({from: t, to: t})),
];

// From the first disruption to the last change of a pod that follows the last one closely, with margins.
const action = (() => {
  if (!disruptions.length) return {from: 0, to: Infinity};
  const from = disruptions.reduce((t, d) => Math.min(t, d.from), END), last = disruptions.reduce((t, d) => Math.max(t, d.to), 0);
  const limit = last + Math.max(last - from, 60);
  const to = pods.reduce((t, pod) => pod.spans.reduce((t, s) => s.from <= limit ? Math.max(t, s.from) : t, t), last);
  const margin = Math.max(to - from, 1) * 0.18;
  return {from: from - margin, to: to + margin};
})();

// The first and last states are drawn beyond the run, so that what happens at its very ends shows.
const FIRST = data.dropped ? 0 : Math.min(action.from, 0);
const LAST = END > 0 ? END + (END - FIRST) * 0.02 : 1, WHOLE = LAST - FIRST;

// The layouts give items in order of their tops, for those that match every term.
function layOutBudgets(terms) {
  const items = budgets.filter(budget => terms.every(term => budget.id.toLowerCase().includes(term)));
  // A filter for a node or a pod leaves the budgets of the namespaces in view.
  const namespaceOf = s => s.id.slice(0, s.id.indexOf("/"));
  const namespaces = new Set(items.length ? [] : lanes.flatMap(lane => matchingBars(lane, terms)).map(bar => namespaceOf(bar.pod)));
  const shown = items.length ? items : budgets.filter(budget => namespaces.has(namespaceOf(budget)));
  return {items: shown.map((budget, i) => ({budget, top: i * BUDGET, height: BUDGET})), height: shown.length * BUDGET};
}

// A node's whole name picks that node alone: node-1, and not node-10.
const nodeNames = new Set(lanes.map(lane => lane.name.toLowerCase()));
const matches = (lane, words, terms) => terms.every(term => nodeNames.has(term) ? lane.name.toLowerCase() === term : words.includes(term));
const matchingBars = (lane, terms) => lane.bars.filter(bar => matches(lane, bar.words, terms));

function layOutLanes(terms, thin) {
  const items = [], head = thin ? 2 : LANE_HEAD, pitch = thin ? THIN_ROW : ROW;
  let top = 0;
  for (const lane of lanes) {
    const bars = matchingBars(lane, terms), rows = [];
    if (!bars.length && !matches(lane, lane.name.toLowerCase(), terms)) continue;
    for (const bar of bars) {
      const row = rows.find(row => row.at(-1).pod.gone && row.at(-1).to < bar.from || !bar.node && row.at(-1).to < bar.from);
      if (row) row.push(bar); else rows.push([bar]);
    }
    const height = Math.max(head + rows.length * pitch + (thin ? 3 : LANE_FOOT), LANE_HEAD);
    items.push({lane, top, height, thin});
    rows.forEach((row, i) => row.forEach(bar => items.push({bar, top: top + head + i * pitch, height: pitch, thin})));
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

// A drain's retries alternate between a few messages: each is given once.
function distinct(marks) {
  const found = new Map();
  for (const mark of marks) {
    const key = mark.refusal ? `${mark.actor}\n${mark.refusal}` : mark, same = found.get(key);
    found.set(key, same ? {...same, to: mark.to, count: same.count + mark.count} : mark);
  }
  return [...found.values()];
}

function describeBudget(budget) {
  return budget.fell ? `below budget for ${roughly(budget.below)}` : "never below budget";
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
    ...distinct(pod.marks).map(m => [m.from, describeMark(m), 1]),
    ...pod.spans.map(s => [s.from, s.state + (s.node && ` on ${s.node}`) + (s.note && ` (${s.note})`), s.state === "Terminating" ? 2 : 0]),
    ...(pod.gone ? [[pod.to, "gone", 3]] : []),
  ].sort((a, b) => a[0] - b[0] || a[2] - b[2]); // at one instant, an eviction comes before its effects
  return [`Pod ${pod.id}`, pod.workload || "no controller", ...latest(events.map(e => line(...e)))].join("\n");
}
