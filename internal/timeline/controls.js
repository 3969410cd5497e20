
// Controls. The recording's text reaches the page only through textContent and fillText.
const panes = [["budgets", layOutBudgets], ["lanes", layOutLanes]].map(([id, layOut]) =>
  ({element: byId(id), canvas: byId(id).querySelector("canvas"), layOut, chosen: -1}));
let frame = 0, thinChosen = false;

function draw() {
  frame = 0;
  const width = byId("lanes").clientWidth;
  if (!width) return;
  view.left = width < 600 ? 96 : 170;
  view.width = Math.max(width - view.left, 1);
  drawAxis(byId("axis"));
  panes.forEach(drawPane);
}

function redraw() { frame ||= requestAnimationFrame(draw); }

function show(from, to) {
  const length = clamp(to - from, Math.min(0.005, WHOLE), WHOLE);
  view.from = clamp(from, FIRST, LAST - length);
  view.to = view.from + length;
  redraw();
}

function zoom(factor, about = (view.from + view.to) / 2) {
  if (factor < 1 && view.to - view.from < 0.0051) return;
  show(about - (about - view.from) * factor, about + (view.to - about) * factor);
}

function pan(pixels) {
  const by = pixels / view.width * (view.to - view.from);
  show(view.from + by, view.to + by);
}

function showDisruptions() { show(Math.max(action.from, FIRST), Math.min(action.to, LAST)); }

function showDetails(words, x, y) {
  const details = byId("details");
  details.textContent = words;
  details.style.left = "0";
  details.style.left = clamp(x + 14, 8, innerWidth - details.offsetWidth - 8) + "px";
  details.style.top = Math.max(y + 16 + details.offsetHeight > innerHeight ? y - details.offsetHeight - 16 : y + 16, 0) + "px";
}

function hideDetails() { byId("details").textContent = ""; }

function applyFilter() {
  const terms = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  if (!thinChosen) byId("thin").checked = sum(lanes, lane => matchingBars(lane, terms).length) > MANY_BARS;
  for (const pane of panes) {
    pane.layout = pane.layOut(terms, byId("thin").checked);
    pane.chosen = -1;
    pane.canvas.parentNode.style.height = pane.layout.height + "px";
    pane.element.scrollTop = 0;
  }
  const nothing = panes.every(pane => !pane.layout.height);
  byId("budgets").hidden = !panes[0].layout.height;
  byId("chart").hidden = nothing;
  byId("empty").hidden = !nothing;
  byId("empty").textContent = terms.length ? "Nothing matches the filter." : "Nothing to show: there were no nodes, pods or budgets.";
  hideDetails();
  redraw();
}

function point(pane, event) {
  const x = event.offsetX, y = event.offsetY + pane.element.scrollTop;
  const item = pane.layout.items.findLast(({top, height, bar}) =>
    top <= y && y < top + height && (!bar || x >= view.left && xOf(startOf(bar)) - 4 <= x && x <= xOf(endOf(bar)) + 4));
  if (!item) return hideDetails();
  showDetails(describe(item, x < view.left ? undefined : clamp(timeAt(x), 0, END)), event.clientX, event.clientY);
}

function choose(pane, index) {
  const {element, layout} = pane, item = layout.items[pane.chosen = clamp(index, 0, layout.items.length - 1)];
  if (!item) return;
  const height = item.lane ? LANE_HEAD : item.height;
  element.scrollTop = clamp(element.scrollTop, item.top + height - element.clientHeight, item.top);
  if (item.bar && !shows(item.bar)) pan(xOf(item.bar.from) - view.left - view.width / 4);
  const corner = element.getBoundingClientRect();
  showDetails(describe(item), corner.left + view.left, corner.top + item.top + height - element.scrollTop - 10);
  redraw();
}

function listen(pane) {
  const {element, canvas} = pane;
  const step = by => () => choose(pane, pane.chosen + by);
  const keys = new Map(Object.entries({
    ArrowDown: step(1), ArrowUp: step(-1), PageDown: step(25), PageUp: step(-25), Home: step(-Infinity), End: step(Infinity),
    ArrowLeft: () => pan(-80), ArrowRight: () => pan(80), "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), Escape: hideDetails,
  }));
  let dragged = null;
  element.onscroll = redraw;
  element.onfocus = () => element.matches(":focus-visible") && choose(pane, pane.layout.items.findIndex(item => item.top >= element.scrollTop));
  element.onblur = () => { pane.chosen = -1; hideDetails(); redraw(); };
  element.onkeydown = event => {
    if (event.ctrlKey || event.metaKey || event.altKey || !keys.has(event.key)) return;
    event.preventDefault();
    keys.get(event.key)();
  };
  canvas.onpointerdown = event => { dragged = event.clientX; canvas.setPointerCapture(event.pointerId); point(pane, event); };
  canvas.onpointerup = canvas.onpointercancel = () => { dragged = null; };
  canvas.onpointerleave = event => { if (event.pointerType === "mouse") hideDetails(); };
  canvas.onpointermove = event => {
    if (dragged === null) return point(pane, event);
    pan(dragged - event.clientX);
    dragged = event.clientX;
    hideDetails();
  };
  canvas.ondblclick = event => zoom(0.25, timeAt(event.offsetX));
  canvas.addEventListener("wheel", event => {
    hideDetails();
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), timeAt(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX);
    else return;
    event.preventDefault();
  }, {passive: false});
  new ResizeObserver(redraw).observe(element);
}

// A drag along the whole run chooses a stretch of it; a click moves the view there.
function listenToOverview(canvas) {
  const at = event => FIRST + clamp((event.offsetX - view.left) / view.width, 0, 1) * WHOLE;
  let anchor = null;
  canvas.onpointerdown = event => {
    anchor = at(event);
    canvas.setPointerCapture(event.pointerId);
    pan(xOf(anchor) - view.left - view.width / 2);
  };
  canvas.onpointerup = canvas.onpointercancel = () => { anchor = null; };
  canvas.onpointermove = event => {
    if (anchor !== null && Math.abs(at(event) - anchor) > WHOLE / 500) show(Math.min(anchor, at(event)), Math.max(anchor, at(event)));
  };
}

function summarise() {
  const nodes = lanes.filter(lane => lane.spans.length).length;
  const some = list => list.slice(0, 3).map(s => s.id).join(", ") + (list.length > 3 ? ` and ${(list.length - 3).toLocaleString("en")} more` : "");
  const sentence = (lead, list) => list.length ? `${lead}: ${some(list)}.` : "";
  const left = pods.filter(pod => !pod.gone && ["Pending", "Unready", "Ready"].includes(pod.spans.at(-1).state));
  byId("summary").textContent = `${plural(nodes, "node")}, ${plural(pods.length, "pod")} and ${plural(budgets.length, "budget")} over ${roughly(END)}. ` +
    `${plural(sum(marks, m => m.refusal ? 0 : 1), "eviction")}, ${plural(sum(marks, m => m.refusal ? m.count : 0), "refusal")}.`;
  byId("trouble").textContent = [
    sentence("Eviction refused, and still there", left.filter(pod => pod.marks.at(-1)?.refusal)),
    sentence("Left without a node", left.filter(pod => !pod.spans.at(-1).node)),
    sentence("Below budget", budgets.filter(budget => budget.fell)),
  ].filter(Boolean).join(" ");
  byId("notes").textContent = [
    data.dropped && `The run began earlier: to bound memory, its first ${plural(data.dropped, "change")} had to be dropped.`,
    data.strays && `Not shown: ${plural(data.strays, "eviction")} of pods that did not exist.`,
    lanes.filter(lane => lane.name).length > MANY_NODES && lanes.some(lane => lane.disrupted) && "Disrupted nodes come first, the earliest at the top.",
  ].filter(Boolean).join(" ");
  byId("summary").title = `Times count from ${data.start}`;
}

function applyTheme() {
  readColours();
  drawLegend(byId("legend"));
  redraw();
}

byId("filter").oninput = applyFilter;
byId("in").onclick = () => zoom(0.5);
byId("out").onclick = () => zoom(2);
byId("fit").onclick = showDisruptions;
byId("fit").disabled = !disruptions.length;
byId("all").onclick = () => show(FIRST, LAST);
byId("thin").onchange = () => { thinChosen = true; applyFilter(); };
matchMedia("(prefers-color-scheme: dark)").onchange = applyTheme;
panes.forEach(listen);
listenToOverview(byId("axis"));
summarise();
applyTheme();
applyFilter();
showDisruptions();
draw();
