// Users' text reaches the page only through text nodes and attributes, never as markup.
"use strict";

const $ = (id) => document.getElementById(id);
const content = JSON.parse($("content").textContent);
const MOST_LISTED = 8;
const KIND_HELP = {
  clause: "Stated between clauses: because, so",
  phrase: "Stated with a phrase: caused, due to, led to",
  implied: "Suggested by the model; no word marks it",
};

// ---- The graph, with every reference resolved

const documents = content.documents.map((each, number) => ({ ...each, number, links: [] }));
const events = content.labels.map((label) => ({ label, into: [], out: [], mentions: [], diagrams: [] }));
const roots = content.roots.map((number) => events[number]);
const recurring = content.recurring.map((number) => events[number]);
const edges = content.edges.map((stored) => {
  const edge = { cause: events[stored.cause], effect: events[stored.effect] };
  edge.links = stored.links.map((link) => ({ ...link, edge, document: documents[link.document] }));
  edge.cause.out.push(edge);
  edge.effect.into.push(edge);
  return edge;
});
const links = edges.flatMap((edge) => edge.links);
const diagrams = content.diagrams.map((stored) => ({
  ...stored,
  places: new Map(stored.places.map(([event, layer, across]) => [events[event], [layer, across]])),
  routes: new Map(stored.routes.map(([edge, bends]) => [edges[edge], bends])),
}));
for (const root of roots) root.isRoot = true;
for (const diagram of diagrams) {
  for (const event of diagram.places.keys()) event.diagrams.push(diagram);
  for (const edge of diagram.routes.keys()) edge.diagram = diagram;
}
for (const link of links) link.document.links.push(link);
for (const source of documents) findMentions(source);
for (const event of events) {
  event.documents = [...new Set(event.mentions.map((mention) => mention.document))];
  event.words = folded(event.mentions.map((mention) => mention.text).join(" "));
}

// Offsets count code points, as in Python. JavaScript's strings count an emoji twice.
function findMentions(source) {
  source.passages = source.passages.map(([start, text]) => {
    const points = /[\ud800-\udbff]/.test(text) ? Array.from(text) : null;
    const slice = (from, to) =>
      points ? points.slice(from - start, to - start).join("") : text.slice(from - start, to - start);
    return { start, end: start + (points ?? text).length, slice };
  });
  const mentions = new Map();
  for (const link of source.links) {
    link.mentions = {};
    for (const side of ["cause", "effect"]) {
      const [start, end] = link[side];
      const key = `${start} ${end}`;
      if (!mentions.has(key)) mentions.set(key, { document: source, start, end, event: link.edge[side], uses: [] });
      link.mentions[side] = mentions.get(key);
      link.mentions[side].uses.push({ link, side });
    }
  }
  source.mentions = [...mentions.values()].sort((a, b) => a.start - b.start || b.end - a.end);
  let passage = 0;
  for (const mention of source.mentions) {
    while (source.passages[passage].end <= mention.start) passage += 1;
    mention.text = source.passages[passage].slice(mention.start, mention.end);
    mention.event.mentions.push(mention);
  }
}

function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("’", "'");
}

// Everything that the shown links lead to from an event, nearest first. `side` is "cause" or "effect".
function reachedFrom(event, side) {
  const reached = new Set([event]);
  for (const at of reached) {
    for (const edge of side === "cause" ? at.into : at.out) if (isEdgeShown(edge)) reached.add(edge[side]);
  }
  return reached;
}

// ---- What the reader has chosen

const state = {
  view: "chains",
  terms: [],
  only: null,
  kinds: new Set(links.map((link) => link.kind)),
  least: 0,
  open: null,
  event: null,
  upstream: new Set(),
  downstream: new Set(),
};

function isLinkShown(link) {
  const isSure = link.score === null || link.score >= state.least;
  return isSure && state.kinds.has(link.kind) && (!state.only || link.document === state.only);
}

function isEdgeShown(edge) {
  return edge.links.some(isLinkShown);
}

function isEventShown(event) {
  return event.into.some(isEdgeShown) || event.out.some(isEdgeShown);
}

function isFound(event) {
  return state.terms.every((term) => event.words.includes(term));
}

function isDiagramShown(diagram) {
  return [...diagram.routes.keys()].some((edge) => isEdgeShown(edge) && (isFound(edge.cause) || isFound(edge.effect)));
}

// ---- Elements

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function button(className, onclick, ...children) {
  return element("button", { type: "button", className, onclick }, ...children);
}

function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function emptyNote(title, advice) {
  return element("div", { className: "empty" }, element("strong", {}, title), advice);
}

function roleOf(event) {
  return event.isRoot ? "root" : event.out.length ? "middle" : "last";
}

function labelOf(event) {
  const words = event.label.split(/( )/).map((word) => {
    const isMatch = state.terms.some((term) => folded(word).includes(term));
    return isMatch ? element("b", { className: "found" }, word) : word;
  });
  const label = element("span", { className: "label", dir: "auto" });
  fill(label, words);
  label.normalize();
  return label;
}

function namesOf(sources) {
  const names = sources.slice(0, 3).map((source) => source.name).join(" · ");
  return sources.length > 3 ? `${names} and ${sources.length - 3} more` : names;
}

// ---- Diagrams. Each is drawn only when it comes near the screen.

const drawn = new Set();
const nearScreen = new IntersectionObserver(drawNearScreen, { root: $("graph"), rootMargin: "600px" });

// A diagram grows as it is drawn, which must not push away the event that the reader has just gone to.
function drawNearScreen(entries) {
  const pane = $("graph").getBoundingClientRect();
  const current = $("graph").querySelector("[tabindex='0']");
  const before = current?.getBoundingClientRect();
  for (const entry of entries) if (entry.isIntersecting) draw(entry.target.diagram);
  if (before && before.bottom > pane.top && before.top < pane.bottom) {
    const shift = current.getBoundingClientRect().top - before.top;
    $("graph").scrollTop += shift;
  }
}

function showGraph() {
  nearScreen.disconnect();
  drawn.clear();
  for (const diagram of diagrams) diagram.element = null;
  for (const tab of $("views").children) tab.setAttribute("aria-pressed", tab.dataset.view === state.view);
  const [items, noun] = state.view === "chains" ? [diagramFrames(), "diagram"] : [eventRows(), "event"];
  $("count").textContent = counted(items.length, noun);
  fill($("graph"), items.length ? items : [whyEmpty()]);
  $("graph").scrollTop = 0;
  if (items[0]?.diagram) draw(items[0].diagram);
  makeTabStop($("graph").querySelector("button"));
}

function whyEmpty() {
  if (!links.length) {
    return emptyNote("No links were found", "A link needs English words such as “because”, “caused” or “led to”.");
  }
  if (state.view === "recurring" && !recurring.length) {
    return emptyNote("Nothing recurs", "An event recurs when two documents name it in the same words, or nearly so.");
  }
  return emptyNote("Nothing matches", "Try fewer words, or other filters.");
}

function diagramFrames() {
  return diagrams.filter(isDiagramShown).map((diagram) => {
    diagram.element = element("div", { className: "diagram", diagram });
    nearScreen.observe(diagram.element);
    return diagram.element;
  });
}

function eventRows() {
  const candidates = state.view === "roots" ? roots : recurring;
  return candidates.filter((event) => isFound(event) && isEventShown(event)).map((event) => {
    const effects = event.out.filter(isEdgeShown).slice(0, 3).map((edge) => edge.effect.label);
    const notes = state.view === "roots" ? [`→ ${effects.join("; ")}`] : [];
    const spread = event.documents.length > 1 ? `${counted(event.documents.length, "document")}: ` : "";
    const small = [...notes, spread + namesOf(event.documents)].map((note) => element("small", {}, note));
    const row = button(`row ${roleOf(event)}`, () => choose(event), labelOf(event), ...small);
    row.tabIndex = -1;
    return row;
  });
}

function draw(diagram) {
  if (drawn.has(diagram) || !diagram.element) return;
  drawn.add(diagram);
  nearScreen.unobserve(diagram.element);
  const inOrder = [...diagram.places].sort(([, a], [, b]) => a[0] - b[0] || a[1] - b[1]);
  diagram.boxes = new Map(inOrder.map(([event]) => [event, eventBox(event, diagram)]));
  const sources = new Set([...diagram.routes.keys()].flatMap((edge) => edge.links.map((link) => link.document)));
  const part = diagram.parts > 1 ? `Part ${diagram.part} of ${diagram.parts} · ` : "";
  const lines = shape("svg", { "aria-hidden": true });
  const canvas = element("div", { className: "canvas" }, lines, ...diagram.boxes.values());
  diagram.element.replaceChildren(element("div", { className: "source" }, part + namesOf([...sources])), canvas);
  const frame = arrange(diagram, canvas);
  diagram.arrows = new Map([...diagram.routes.keys()].map((edge) => [edge, arrow(edge, diagram, frame)]));
  lines.append(...diagram.arrows.values());
  shade(diagram);
}

function eventBox(event, diagram) {
  const box = button(`event ${roleOf(event)}`, () => choose(event, { diagram }), labelOf(event));
  if (event.documents.length > 1) {
    box.append(element("span", { className: "badge" }, counted(event.documents.length, "document")));
  }
  const notes = [
    event.out.some((edge) => edge.effect === event) && "causes itself",
    event.diagrams.length > 1 && `in ${event.diagrams.length} parts`,
  ].filter(Boolean);
  if (notes.length) box.append(element("small", {}, notes.join(" · ")));
  const role = { root: "Root cause", middle: "Step", last: "Last effect" }[roleOf(event)];
  box.setAttribute("aria-description", role);
  return Object.assign(box, { event, diagram, tabIndex: -1, title: event.label });
}

// Turns layers and places into pixels: from left to right if that fits, and otherwise downwards.
function arrange(diagram, canvas) {
  const room = canvas.clientWidth;
  const points = [...diagram.places.values(), ...[...diagram.routes.values()].flat()];
  const layers = Math.max(...points.map((point) => point[0])) + 1;
  const breadth = Math.max(...points.map((point) => point[1])) + 1;
  const gap = room < 480 ? 40 : 60;
  const widthAlong = (room - (layers - 1) * gap) / layers;
  const widthAcross = room / breadth - 14;
  const isRightward = widthAlong >= 140 || (widthAcross < 120 && layers * (140 + gap) < breadth * 134);
  const width = Math.floor(isRightward ? clamp(widthAlong, 120, 400) : clamp(widthAcross, 120, 300));
  for (const box of diagram.boxes.values()) box.style.width = `${width}px`;
  const heights = new Map([...diagram.boxes].map(([event, box]) => [event, box.offsetHeight]));
  const tallest = Math.max(...heights.values());
  const depths = Array(layers).fill(isRightward ? width : 0);
  for (const [event, [layer]] of isRightward ? [] : diagram.places) {
    depths[layer] = Math.max(depths[layer], heights.get(event));
  }
  const between = isRightward ? gap : clamp(breadth * 14, 32, 64);
  const starts = [0];
  for (const depth of depths) starts.push(starts.at(-1) + depth + between);
  const lane = isRightward ? tallest : width;
  const oriented = (along, across) => (isRightward ? [along, across] : [across, along]);
  const centre = ([layer, across]) => oriented(starts[layer] + depths[layer] / 2, across * (lane + 14) + lane / 2);
  for (const [event, box] of diagram.boxes) {
    const [x, y] = centre(diagram.places.get(event));
    Object.assign(box.style, { left: `${x - width / 2}px`, top: `${y - heights.get(event) / 2}px` });
  }
  const [right, bottom] = oriented(starts.at(-1) - between, breadth * (lane + 14) - 14);
  Object.assign(canvas.style, { width: `${right}px`, height: `${bottom}px` });
  const depthOf = (event) => (isRightward ? width : heights.get(event));
  return { axis: isRightward ? 0 : 1, centre, depthOf, depths };
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

function arrow(edge, diagram, { axis, centre, depthOf, depths }) {
  const group = shape("g", { class: "edge" });
  if (edge.cause === edge.effect) return group;
  const [from, to] = [edge.cause, edge.effect].map((event) => centre(diagram.places.get(event)));
  const sign = Math.sign(to[axis] - from[axis]);
  // Two events that cause each other get their arrows side by side.
  const apart = edge.effect.out.some((other) => other.effect === edge.cause) ? -9 * sign : 0;
  const moved = (point, along, across = apart) =>
    point.map((value, index) => value + (index === axis ? along * sign : across));
  const tip = moved(to, -depthOf(edge.effect) / 2 - 1);
  const stops = [
    moved(from, depthOf(edge.cause) / 2),
    ...diagram.routes.get(edge).flatMap((bend) => [-0.5, 0.5].map((half) => moved(centre(bend), half * depths[bend[0]]))),
    moved(tip, -7, 0),
  ];
  const curves = stops.slice(1).map((stop, index) => {
    const half = Math.abs(stop[axis] - stops[index][axis]) / 2;
    return `C${moved(stops[index], half, 0)} ${moved(stop, -half, 0)} ${stop}`;
  });
  const d = `M${stops[0]}${curves.join("")}`;
  const markers = [...new Set(edge.links.map((link) => link.marker ?? "implied"))];
  group.append(
    shape("title", {}, edge.links.slice(0, MOST_LISTED).map((link) => `${evidence(link)} (${link.document.name})`).join("\n")),
    shape("path", { class: "target", d }),
    shape("path", { class: "line", d }),
    shape("polygon", { class: "head", points: [tip, moved(tip, -9, 4.5), moved(tip, -9, -4.5)].join(" ") }),
  );
  // The arrow already says which way the link runs, and "due to" on it would read backwards.
  if (edge.links.length > 1 || markers[0] === "implied") {
    const [x, y] = stops[0].map((value, index) => (value + stops[1][index]) / 2);
    group.append(shape("text", { x, y: y + 4 }, edge.links.length > 1 ? `×${edge.links.length}` : "implied"));
  }
  group.classList.toggle("repeated", edge.links.length > 1);
  group.classList.toggle("implied", edge.links.every((link) => link.kind === "implied"));
  group.onclick = () => chooseLink(edge.links.find(isLinkShown) ?? edge.links[0]);
  return group;
}

function evidence(link) {
  const score = link.score === null ? "" : `, score ${link.score.toFixed(2)}`;
  return `${link.marker === null ? "implied" : `“${link.marker}”`}${score}`;
}

// Brings out the chosen event's causes and effects, and fades what the filters leave out.
function shade(diagram) {
  const { upstream, downstream } = state;
  const isTraced = (event) => upstream.has(event) || downstream.has(event);
  const hasTrace = [...diagram.boxes.keys()].some(isTraced);
  const shown = new Set();
  for (const [edge, group] of diagram.arrows) {
    const isOnTrace = upstream.has(edge.effect) || downstream.has(edge.cause);
    if (isEdgeShown(edge)) shown.add(edge.cause).add(edge.effect);
    group.classList.toggle("filtered", !isEdgeShown(edge));
    group.classList.toggle("traced", isOnTrace);
    group.classList.toggle("aside", hasTrace && !isOnTrace);
  }
  for (const [event, box] of diagram.boxes) {
    box.classList.toggle("filtered", !shown.has(event));
    box.classList.toggle("aside", hasTrace && !isTraced(event));
    box.classList.toggle("chosen", event === state.event);
    box.setAttribute("aria-pressed", event === state.event);
  }
}

// ---- The text

function showText(source) {
  state.open = source;
  if (!source) return fill($("text"), [emptyNote("No text", "The input held no document with any text.")]);
  $("open").value = source.number;
  const paragraphs = [];
  const note = (words) => paragraphs.push(element("p", { className: "gap" }, words));
  if (!source.whole) note("Only the passages around links are here. The whole text is in documents.jsonl.");
  for (const mention of source.mentions) mention.marks = [];
  const mentions = source.mentions.filter((mention) => mention.uses.some(({ link }) => isLinkShown(link)));
  const cuts = [...new Set(mentions.flatMap((mention) => [mention.start, mention.end]))].sort((a, b) => a - b);
  let [nextCut, nextMention, covering] = [0, 0, []];
  for (const passage of source.passages) {
    if (passage.start) note("…");
    paragraphs.push(element("p", { dir: "auto" }));
    for (let at = passage.start; at < passage.end; ) {
      while (cuts[nextCut] <= at) nextCut += 1;
      while (mentions[nextMention]?.start <= at) covering.push(mentions[nextMention++]);
      covering = covering.filter((mention) => mention.end > at);
      const end = Math.min(cuts[nextCut] ?? Infinity, passage.end);
      const text = passage.slice(at, end).replace(/\r\n?/g, "\n");
      if (covering.length) paragraphs.at(-1).append(highlight(text, covering));
      else addProse(text, paragraphs);
      at = end;
    }
  }
  markHeadings(paragraphs);
  fill($("text"), paragraphs);
  $("text").scrollTop = 0;
  $("text").tabIndex = mentions.length ? -1 : 0;
  makeTabStop($("text").querySelector("mark"));
  markChosen();
}

// The text has lost its markup, but a lone short line with no full stop reads best as a heading.
function markHeadings(paragraphs) {
  const isShort = paragraphs.map((each) => !each.className && /^[^\n]{0,70}[^\s.,:;!?"”)]$/.test(each.textContent));
  paragraphs.forEach((each, at) => {
    const isLone = at === 0 || (!isShort[at - 1] && at + 1 < paragraphs.length);
    if (isShort[at] && isLone && !each.querySelector("mark")) each.className = "heading";
  });
}

function addProse(text, paragraphs) {
  text.split(/\n(?:[ \t]*\n)+/).forEach((part, index) => {
    if (index) paragraphs.push(element("p", { dir: "auto" }));
    paragraphs.at(-1).append(part);
  });
}

// Where mentions overlap, a click goes to the shortest.
function highlight(text, covering) {
  const mention = covering.reduce((a, b) => (b.end - b.start < a.end - a.start ? b : a));
  const uses = covering.flatMap((each) => each.uses).filter(({ link }) => isLinkShown(link));
  const sides = [...new Set(uses.map(({ side }) => side))];
  const mark = element("mark", { className: sides.join(" "), tabIndex: -1, mention }, text);
  mark.setAttribute("role", "button");
  mark.setAttribute("aria-description", sides.join(" and "));
  mark.onclick = () => choose(mention.event, { mention, keepText: true });
  for (const each of covering) each.marks.push(mark);
  return mark;
}

function markChosen() {
  for (const mark of $("text").querySelectorAll(".chosen")) mark.classList.remove("chosen");
  for (const mention of state.event?.mentions ?? []) {
    if (mention.document === state.open) for (const mark of mention.marks) mark.classList.add("chosen");
  }
}

function revealMention(mention) {
  if (mention.document !== state.open) showText(mention.document);
  bringIntoView($("text"), mention.marks[0]);
  makeTabStop(mention.marks[0]);
}

// Unlike scrollIntoView, this leaves alone a page that shows this one in a frame.
function bringIntoView(pane, target) {
  if (!target) return;
  const [outer, inner] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 2;
  }
  const frame = target.closest(".diagram");
  if (frame && (inner.left < outer.left || inner.right > outer.right)) {
    frame.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
  }
}

// ---- Choosing an event

function choose(event, { mention, diagram, keepText = false } = {}) {
  const hadFocus = $("graph-pane").contains(document.activeElement);
  const shownUse = (each) => each.uses.find(({ link }) => isLinkShown(link));
  const shown = event.mentions.filter(shownUse);
  const here = shown.filter((each) => each.uses.some(({ link }) => link.edge.diagram === diagram));
  const candidates = here.length ? here : shown.length ? shown : event.mentions;
  mention ??= candidates.find((each) => each.document === state.open) ?? candidates[0];
  const use = shownUse(mention) ?? mention.uses[0];
  diagram ??= use.link.edge.diagram;
  state.event = event;
  if (!isLinkShown(use.link)) clearFilters();
  else if (!isDiagramShown(diagram)) clearSearch();
  if (state.view !== "chains") showView("chains");
  showChoice();
  draw(diagram);
  const box = diagram.boxes.get(event);
  if (diagram.element.offsetHeight <= $("graph").clientHeight) bringIntoView($("graph"), diagram.element);
  bringIntoView($("graph"), box);
  makeTabStop(box);
  if (!keepText) revealMention(mention);
  if (hadFocus && !keepText) box.focus({ preventScroll: true });
}

function chooseLink(link, side = "effect") {
  choose(link.edge[side], { mention: link.mentions[side], diagram: link.edge.diagram });
}

function showChoice() {
  const { event } = state;
  state.upstream = event ? reachedFrom(event, "cause") : new Set();
  state.downstream = event ? reachedFrom(event, "effect") : new Set();
  drawn.forEach(shade);
  markChosen();
  $("details").hidden = !event;
  fill($("details"), event ? details(event) : []);
}

function details(event) {
  const neighbour = (side) => (edge) => {
    const link = edge.links.find(isLinkShown);
    const note = element("small", {}, ` ${evidence(link)}`);
    return button(roleOf(edge[side]), () => chooseLink(link, side), labelOf(edge[side]), note);
  };
  const place = (mention) => {
    const note = element("small", {}, ` ${mention.uses[0].link.place}`);
    return Object.assign(button("", () => choose(event, { mention }), mention.document.name, note), { title: mention.text });
  };
  const causes = event.into.filter(isEdgeShown);
  const origins = [...state.upstream].filter((each) => each.isRoot && each !== event);
  const direct = new Set(causes.map((edge) => edge.cause));
  const list = element(
    "dl",
    {},
    ...listed("Root causes", origins.every((each) => direct.has(each)) ? [] : origins, (root) =>
      button("root", () => choose(root), labelOf(root)),
    ),
    ...listed("Caused by", causes, neighbour("cause")),
    ...listed("Led to", event.out.filter(isEdgeShown), neighbour("effect")),
    ...listed("Mentioned in", event.mentions, place),
  );
  const close = button("close", clearChoice, "×");
  close.setAttribute("aria-label", "Close");
  return [element("h2", { dir: "auto" }, event.label), list, close];
}

function listed(title, items, asButton) {
  if (!items.length) return [];
  const cell = element("dd", {}, ...items.slice(0, MOST_LISTED).map(asButton));
  const showAll = () => {
    fill(cell, items.map(asButton));
    cell.children[MOST_LISTED].focus();
  };
  if (items.length > MOST_LISTED) cell.append(button("", showAll, `${items.length - MOST_LISTED} more…`));
  return [element("dt", {}, title), cell];
}

function clearChoice() {
  if ($("details").contains(document.activeElement)) focusPane("graph");
  state.event = null;
  showChoice();
}

// ---- Search and filters

function showView(view) {
  state.view = view;
  showGraph();
}

function applySearch() {
  state.terms = folded($("search").value).split(/\s+/).filter(Boolean);
  showGraph();
}

function clearSearch() {
  $("search").value = "";
  applySearch();
}

function applyFilters() {
  state.only = documents[$("only").value] ?? null;
  state.kinds = new Set([...$("kinds").querySelectorAll(":checked")].map((box) => box.value));
  state.least = Number($("least").value);
  $("least-shown").value = state.least.toFixed(2);
  const [source, scrolled] = [state.open, $("text").scrollTop];
  showGraph();
  showText(state.only ?? source);
  if (state.open === source) $("text").scrollTop = scrolled;
  showChoice();
}

function clearFilters() {
  $("search").value = $("only").value = "";
  $("least").value = 0;
  for (const box of $("kinds").querySelectorAll("input")) box.checked = true;
  state.terms = [];
  applyFilters();
}

// ---- The keyboard. Each pane is one stop for Tab, and the arrows move within it.

function makeTabStop(item) {
  if (!item) return;
  const before = item.closest("#graph, #text").querySelector("[tabindex='0']");
  if (before) before.tabIndex = -1;
  item.tabIndex = 0;
}

function moveFocus(item) {
  if (!item) return;
  makeTabStop(item);
  item.focus({ preventScroll: true });
  bringIntoView(item.closest("#graph, #text"), item);
}

function focusPane(id) {
  moveFocus($(id).querySelector("[tabindex='0']"));
}

function beside(item, step) {
  const sibling = step > 0 ? "nextElementSibling" : "previousElementSibling";
  if (item.matches("mark")) {
    const marks = [...$("text").querySelectorAll("mark")];
    return marks[marks.indexOf(item) + step];
  }
  if (item[sibling]?.matches("button")) return item[sibling];
  const diagram = item.diagram?.element[sibling]?.diagram;
  if (!diagram) return null;
  draw(diagram);
  return [...diagram.boxes.values()].at(step > 0 ? 0 : -1);
}

function across(item, side) {
  const event = item.event ?? item.mention?.event;
  const near = (side === "cause" ? event?.into : event?.out) ?? [];
  if (item.mention) {
    const use = item.mention.uses.find((each) => each.side !== side && isLinkShown(each.link));
    return use?.link.mentions[side].marks[0];
  }
  const edge = near.find((each) => each.diagram === item.diagram && each[side] !== event && isEdgeShown(each));
  return edge && item.diagram.boxes.get(edge[side]);
}

function onKey(press) {
  const { key, target } = press;
  if (press.ctrlKey || press.metaKey || press.altKey) return;
  const isItem = target.matches("#graph button, mark");
  const actions = target.matches("#search, select")
    ? target.id === "search" && { Enter: chooseFirstFound, ArrowDown: () => focusPane("graph"), Escape: clearSearch }
    : {
        "/": () => $("search").focus(),
        g: () => focusPane("graph"),
        t: () => focusPane("text"),
        Escape: clearChoice,
        ...(target.matches("mark") && { Enter: () => target.click(), " ": () => target.click() }),
        ...(isItem && {
          ArrowDown: () => moveFocus(beside(target, 1)),
          ArrowUp: () => moveFocus(beside(target, -1)),
          ArrowLeft: () => moveFocus(across(target, "cause")),
          ArrowRight: () => moveFocus(across(target, "effect")),
        }),
      };
  const action = actions[key.length === 1 ? key.toLowerCase() : key];
  if (action && !press.isComposing) {
    press.preventDefault();
    action();
  }
}

function chooseFirstFound() {
  const first = [...$("graph").querySelectorAll("button")].find(
    (item) => !item.event || (isFound(item.event) && !item.matches(".filtered")),
  );
  moveFocus(first);
  first?.click();
}

// ---- Start

function showHeader() {
  const { totals, problems } = content;
  const parts = [counted(totals.links, "link"), counted(totals.events, "event"), counted(totals.documents, "document")];
  if (links.length < totals.links) parts.push(`showing ${links.length.toLocaleString("en")}; links.jsonl has all`);
  $("totals").textContent = parts.join(" · ");
  for (const source of documents) {
    $("open").append(new Option(`${source.name} (${counted(source.links.length, "link")})`, source.number));
    if (source.links.length) $("only").append(new Option(source.name, source.number));
  }
  $("only").hidden = documents.length < 2;
  $("open").hidden = !documents.length;
  for (const kind of Object.keys(KIND_HELP).filter((each) => state.kinds.has(each))) {
    const box = element("input", { type: "checkbox", value: kind, checked: true });
    $("kinds").append(element("label", { title: KIND_HELP[kind] }, box, ` ${kind}`));
  }
  $("scores").hidden = links.every((link) => link.score === null);
  $("problems").hidden = !problems.length;
  $("problems").firstChild.textContent = `Some input could not be read (${counted(problems.length, "fault")})`;
  fill($("problems").lastChild, problems.map((problem) => element("li", {}, problem)));
}

// The document that says most about the first diagram.
function showFirstText() {
  const first = [...(diagrams[0]?.routes.keys() ?? [])].flatMap((edge) => edge.links);
  if (!first.length) return showText(documents[0]);
  const counts = new Map();
  for (const link of first) counts.set(link.document, (counts.get(link.document) ?? 0) + 1);
  const [[source]] = [...counts].sort((a, b) => b[1] - a[1]);
  revealMention(source.mentions.find((mention) => mention.event.diagrams[0] === diagrams[0]));
}

function redrawAtNewWidth() {
  let width = $("graph").offsetWidth;
  new ResizeObserver(() => {
    if (width === (width = $("graph").offsetWidth)) return;
    const { event, diagram } = document.activeElement;
    const stale = [...drawn];
    drawn.clear();
    stale.forEach(draw);
    const box = event && diagram?.boxes.get(event);
    makeTabStop(box ?? $("graph").querySelector(".chosen") ?? $("graph").querySelector("button"));
    box?.focus({ preventScroll: true });
  }).observe($("graph"));
}

showHeader();
showGraph();
showFirstText();
redrawAtNewWidth();
$("search").oninput = applySearch;
$("only").onchange = $("kinds").onchange = $("least").oninput = applyFilters;
$("open").onchange = () => showText(documents[$("open").value]);
for (const tab of $("views").children) tab.onclick = () => showView(tab.dataset.view);
for (const pane of [$("graph"), $("text")]) {
  pane.addEventListener("focusin", ({ target }) => target.matches("button, mark") && makeTabStop(target));
}
document.addEventListener("keydown", onKey);
