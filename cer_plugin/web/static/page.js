// The page's tasks. Users' text only ever goes into `textContent`.

import { ask } from "./api.js";
import { addFiles, counted, showSource, withSource } from "./source.js";

const tabs = [...document.querySelectorAll("nav a")];
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function showView() {
  const current = tabs.find((tab) => tab.hash === location.hash) ?? tabs[0];
  for (const tab of tabs) tab.ariaCurrent = tab === current ? "page" : null;
  for (const part of document.querySelectorAll("[data-views]")) {
    part.hidden = !part.dataset.views.split(" ").includes(current.hash.slice(1));
  }
  showSource();
}

// `request` asks the server. `show` fills the view's result, and returns a line that sums it up.
function task(id, request, show) {
  const view = document.getElementById(id);
  const parts = ["form", ".working", "progress", ".cancel", ".main", ".status", ".error", ".result"];
  const [form, working, bar, cancel, submit, status, error, result] = parts.map((part) => view.querySelector(part));
  let running, hasChanged;

  function onProgress({ stage, progress }) {
    const words = `${capitalised(stage)}…`;
    if (status.textContent !== words) status.textContent = words; // A screen reader would repeat it.
    if (progress > 0 && progress < 1) bar.value = progress;
    else bar.removeAttribute("value");
  }

  function finish(summary, fault = "") {
    if (document.activeElement === cancel) submit.focus();
    working.hidden = true;
    status.textContent = summary;
    error.textContent = fault;
  }

  function markIfStale() {
    result.classList.toggle("stale", hasChanged);
    if (hasChanged && !result.hidden) status.textContent = "This result is for the earlier input.";
  }

  for (const inputs of document.querySelectorAll(`section[data-views~=${view.dataset.views}]`)) {
    inputs.addEventListener("input", () => {
      hasChanged = true;
      markIfStale();
    });
  }
  cancel.onclick = () => {
    running.abort();
    finish("Cancelled.");
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    running?.abort();
    const { signal } = (running = new AbortController());
    working.hidden = hasChanged = false;
    result.hidden = true;
    error.textContent = "";
    onProgress({ stage: "waiting", progress: 0 });
    try {
      const fields = Object.fromEntries(new FormData(form));
      const answer = await request(fields, (path, question) => ask(path, question, { signal, onProgress }));
      signal.throwIfAborted();
      finish(show(answer, result));
      markIfStale();
    } catch (failure) {
      if (!signal.aborted) finish("", capitalised(failure.message));
    }
  };
}

function offerToSave(id, parts) {
  const link = document.getElementById(id);
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
}

task(
  "links-view",
  async ({ mode }, send) => {
    const options = { stated_only: mode === "stated_only", implied: mode === "implied", graph: true };
    const answer = await withSource((source) => send("/api/links", { ...source, ...options }));
    // The server forgets the graph, perhaps before the user has saved it.
    return { ...answer, page: await (await fetch(answer.graph)).arrayBuffer() };
  },
  ({ links, graph, page }, result) => {
    if (links.length === 0) return "No links were found. Stated links have words such as “because” or “led to”.";
    offerToSave("save-graph", [page]);
    offerToSave("save-links", links.map((link) => `${JSON.stringify(link)}\n`));
    // A new frame, because a new address in the old one would add to the browser's history.
    const frame = result.querySelector("iframe");
    frame.replaceWith(Object.assign(document.createElement("iframe"), { title: frame.title, src: graph }));
    result.hidden = false;
    if (!document.activeElement.matches("textarea, input")) {
      result.focus({ preventScroll: true });
      result.scrollIntoView();
    }
    return `Found ${counted(links.length, "link")}.`;
  },
);

function rankedItem(sentence) {
  const item = document.getElementById("ranked").content.cloneNode(true);
  const place = sentence.page ? `page ${sentence.page}` : `line ${sentence.line}`;
  const notes = [sentence.document === "text" ? place : `${sentence.document}, ${place}`];
  if (sentence.truncated) notes.push("the model read only its first words");
  item.querySelector("meter").value = sentence.score;
  item.querySelector(".number").textContent = sentence.scored ? percent(sentence.score) : "Not scored";
  item.querySelector(".hint").textContent = notes.join(" · ");
  item.querySelector(".before").textContent = sentence.before;
  item.querySelector("mark").textContent = sentence.text;
  item.querySelector(".after").textContent = sentence.after;
  return item;
}

task(
  "rank-view",
  ({ symptom }, send) => withSource((source) => send("/api/rank", { ...source, symptom })),
  ({ ranked, sentences }, result) => {
    result.replaceChildren(...ranked.map(rankedItem));
    result.hidden = false;
    result.firstElementChild.scrollIntoView({ block: "nearest" });
    return `The likeliest causes among ${counted(sentences, "sentence")}:`;
  },
);

task(
  "score-view",
  (pair, send) => send("/api/score", { pairs: [pair] }),
  ({ rows: [scored] }, result) => {
    for (const row of result.rows) {
      const share = scored.probabilities[row.dataset.label];
      row.querySelector("meter").value = share;
      row.querySelector(".number").textContent = percent(share);
      row.classList.toggle("likeliest", row.dataset.label === scored.label);
    }
    result.hidden = false;
    const cut = scored.truncated ? " The model read only the first words." : "";
    return `${result.querySelector(".likeliest th").textContent}.${cut}`;
  },
);

document.getElementById("back").onclick = () => {
  scrollTo(0, 0);
  document.getElementById(document.getElementById("typing").hidden ? "choose" : "text").focus();
};
document.getElementById("swap").onclick = ({ target: { form } }) => {
  [form.sentence1.value, form.sentence2.value] = [form.sentence2.value, form.sentence1.value];
  if (form.checkValidity()) form.requestSubmit();
};

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) document.body.classList.remove("dropping");
});
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (event.dataTransfer.files.length === 0) return;
  event.preventDefault();
  if (document.getElementById("source").hidden) location.hash = "links";
  addFiles([...event.dataTransfer.files]);
});
addEventListener("hashchange", showView);
showView();
