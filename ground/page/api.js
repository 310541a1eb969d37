// Asking the station. A failure's message is fit to show.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const PATIENCE_MS = 120_000;

export async function ask(path, options = {}) {
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS), ...options }).catch(() => {
    throw new Refusal(0, "The station cannot be reached.");
  });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

export const get = async (path, options) => (await ask(path, options)).json();

export const post = (path, content = {}, options = {}) =>
  ask(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: content instanceof Blob ? content : JSON.stringify(content),
    ...options,
  });

export const treePath = ({ flight, sighting }) => `api/flights/${flight}/trees/${sighting}`;
