// Calls the server. A refusal is thrown as an Error with its `status`.

function refusal(status, detail) {
  return Object.assign(new Error(detail), { status });
}

async function post(path, options) {
  const response = await fetch(path, { method: "POST", ...options }).catch((error) => {
    throw options.signal.aborted ? error : new Error("The server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw refusal(response.status, detail);
}

export async function upload(file, options, signal) {
  // Read first, so that a folder or a file that has gone is not taken for a server that is down.
  const body = await file.arrayBuffer().catch(() => {
    throw new Error("This cannot be opened. If it is a folder, choose the files in it.");
  });
  const query = new URLSearchParams({ name: file.name, ...options });
  return (await post(`/api/uploads?${query}`, { body, signal })).json();
}

export async function ask(path, question, { signal, onProgress }) {
  const headers = { "Content-Type": "application/json", Accept: "application/x-ndjson" };
  const response = await post(path, { body: JSON.stringify(question), headers, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; (chunk = (await reader.read()).value) !== undefined; ) {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop();
    for (const line of lines.map((text) => JSON.parse(text))) {
      if (line.result) return line.result;
      if (line.detail) throw refusal(line.status, line.detail);
      onProgress(line);
    }
  }
  throw new Error("The server stopped before it had answered.");
}
