// The browser test puts this before the page's own script. It uses the page as a reader
// would, and leaves what it saw in the element "probe".
"use strict";
{
  const seen = {errors: [], details: [], filtered: {}};
  addEventListener("error", event => seen.errors.push(event.message));
  addEventListener("securitypolicyviolation", event => seen.errors.push(`${event.violatedDirective}: ${event.blockedURI}`));

  const element = id => document.getElementById(id);
  const canvases = () => [...document.querySelectorAll("#chart canvas")].filter(c => c.offsetWidth && c.height);
  const pixels = (canvas, width = canvas.width, height = canvas.height) => canvas.getContext("2d").getImageData(0, 0, width, height).data;
  const paint = () => { draw(); canvases().forEach(c => pixels(c, 1, 1)); }; // reading a pixel has the browser paint
  const picture = () => { draw(); return canvases().map(c => c.toDataURL()).join(); };
  const press = (id, key) => element(id).dispatchEvent(new KeyboardEvent("keydown", {key}));
  const type = words => { element("filter").value = words; element("filter").dispatchEvent(new Event("input")); };
  const changes = act => { const before = picture(); act(); return picture() !== before; };

  const medianMillis = act => Array.from({length: 21}, (_, i) => {
    const start = performance.now();
    act(i);
    paint();
    return performance.now() - start;
  }).sort((a, b) => a - b)[10];

  const statesDrawn = () => {
    const data = pixels(element("lanes").querySelector("canvas")), found = new Set();
    for (let i = 0; i < data.length; i += 4) if (data[i + 3] === 255) found.add(data[i] << 16 | data[i + 1] << 8 | data[i + 2]);
    return STATES.filter(state => found.has(parseInt(colours[state].trim().slice(1), 16)));
  };

  const use = () => {
    seen.states = statesDrawn();
    for (const id of ["budgets", "lanes"]) {
      for (let i = 0; i < 40; i++) {
        press(id, "ArrowDown");
        seen.details.push(element("details").textContent);
      }
      element(id).dispatchEvent(new Event("blur"));
    }
    type("");
    const canvas = element("lanes").querySelector("canvas"), corner = canvas.getBoundingClientRect();
    canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: corner.left + view.left + 20, clientY: corner.top + 27}));
    seen.hover = element("details").textContent;
    seen.zooms = changes(() => element("in").click());
    seen.pans = changes(() => press("lanes", "ArrowRight"));
    element("all").click();
    for (const words of ["worker", "node-2", "no such thing"]) {
      type(words);
      seen.filtered[words] = panes[1].layout.items.filter(item => item.lane).map(item => item.lane.name);
    }
    seen.filterMillis = medianMillis(i => type(i % 2 ? "app-1" : ""));
    seen.redrawMillis = medianMillis(i => { element("lanes").scrollTop = i * 300; });
  };

  addEventListener("load", () => {
    try {
      canvases().forEach(c => pixels(c, 1, 1));
      seen.firstPaintMillis = performance.now();
      for (const id of ["summary", "trouble", "notes", "empty"]) seen[id] = element(id).hidden ? "" : element(id).textContent;
      if (!element("chart").hidden) use();
      seen.title = document.querySelector("h1").textContent;
      seen.intruders = document.querySelectorAll("img, svg").length + document.scripts.length - 3;
      seen.overflows = document.documentElement.scrollWidth > innerWidth;
    } catch (error) {
      seen.errors.push(error.stack);
    }
    document.body.append(Object.assign(document.createElement("pre"), {id: "probe", textContent: JSON.stringify(seen)}));
  });
}
