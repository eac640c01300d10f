// The document that the user pastes, or the files that they drop or choose.

import { upload } from "./api.js";

const EXAMPLE = `On Tuesday, a config change disabled log rotation on the primary database. \
The disk filled up because the logs kept growing. The full disk caused the database to reject writes, \
which led to failed payments.

The on-call engineer was at lunch. The pager was muted, so nobody noticed for an hour. \
We restored the service at 14:10.`;

const [text, list, reading, chooser, useFolder] = ["text", "files", "reading", "chooser", "use-folder"].map(
  (id) => document.getElementById(id),
);
const files = new Map();
let lastReading = Promise.resolve();

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

class ChosenFile {
  constructor(file) {
    this.file = file;
    this.item = document.getElementById("file").content.firstElementChild.cloneNode(true);
    this.item.querySelector(".name").textContent = file.name;
    const button = this.item.querySelector("button");
    button.setAttribute("aria-label", `Remove ${file.name}`);
    button.onclick = () => {
      this.remove();
      document.getElementById("choose").focus();
    };
    files.get(file.name)?.remove();
    files.set(file.name, this);
    list.append(this.item);
    this.read();
  }

  // Files take turns, so that a hundred of them do not fill the server's queue.
  read() {
    this.controller?.abort();
    const { signal } = (this.controller = new AbortController());
    this.show("Reading…");
    this.key = lastReading = lastReading.then(() => this.send(signal));
  }

  async send(signal) {
    const inputs = [...reading.querySelectorAll("input")].filter((input) => input.value.trim());
    const options = Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()]));
    const most = Number(document.body.dataset.fileBytes);
    try {
      if (this.file.size > most) throw new Error(`A file may have ${most / 2 ** 20} MiB. Use cer graph for this one.`);
      const answer = await upload(this.file, options, signal);
      const characters = answer.documents.reduce((sum, each) => sum + [...each.text].length, 0);
      const size = `${counted(answer.documents.length, "document")}, ${counted(characters, "character")}`;
      this.show([size, ...answer.warnings].join(" · "), answer.faults.join("\n"));
      return answer.upload;
    } catch (error) {
      if (!signal.aborted) this.show("Not read", error.message);
      return null;
    }
  }

  show(state, error = "") {
    this.item.querySelector(".hint").textContent = state;
    this.item.querySelector(".error").textContent = error;
  }

  remove() {
    this.controller.abort();
    this.item.remove();
    files.delete(this.file.name);
    showSource();
    announceChange();
  }
}

const announceChange = () => list.dispatchEvent(new Event("input", { bubbles: true }));
const usesFolder = () => Boolean(useFolder?.checked) && !useFolder.parentElement.hidden;

export function showSource() {
  document.getElementById("typing").hidden = usesFolder() || files.size > 0;
  list.hidden = usesFolder();
  reading.hidden = usesFolder() || files.size === 0;
}

function leaveFolder() {
  if (useFolder) useFolder.checked = false;
  showSource();
  announceChange();
}

export function addFiles(chosen) {
  for (const file of chosen) new ChosenFile(file);
  leaveFolder();
}

async function source() {
  if (usesFolder()) return { folder: true };
  if (files.size === 0) {
    if (!text.value.trim()) throw new Error("Paste some text, or choose a file.");
    return { text: text.value };
  }
  const uploads = await Promise.all([...files.values()].map((file) => file.key));
  if (uploads.includes(null)) throw new Error("Remove the files that were not read.");
  return { uploads };
}

// Calls `send` with the part of a request that names the documents. Expired uploads are sent again.
export async function withSource(send) {
  try {
    return await send(await source());
  } catch (error) {
    if (error.status !== 404) throw error;
    files.forEach((file) => file.read());
    return send(await source());
  }
}

document.getElementById("choose").onclick = () => chooser.click();
chooser.onchange = () => {
  addFiles([...chooser.files]);
  chooser.value = "";
};
document.getElementById("example").onclick = () => {
  files.forEach((file) => file.remove());
  leaveFolder();
  // It goes after what was typed, which the user may have no other copy of.
  if (!text.value.includes(EXAMPLE)) text.value = [text.value.trimEnd(), EXAMPLE].filter(Boolean).join("\n\n");
  const symptom = document.querySelector("[name=symptom]");
  symptom.value ||= symptom.placeholder;
};
reading.onchange = () => files.forEach((file) => file.read());
useFolder?.addEventListener("change", showSource);
