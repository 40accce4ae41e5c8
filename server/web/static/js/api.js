// The server's routes. Addresses are relative, so the page works behind any path prefix.

export const baseUrl = new URL(".", location.href).href.replace(/\/$/, "");

/** A failed call. Its message is fit to show. `code` is set if the server itself refused. */
class CallError extends Error {
  constructor(message, code) {
    super(message);
    Object.assign(this, { code, name: "CallError" });
  }
}

/** GET the route, or POST the body to it. */
export async function call(route, body) {
  const request = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`${baseUrl}/${route}`, request).catch(() => {
    throw new CallError("The server cannot be reached. Your moves and edits are kept.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (response.ok) throw new CallError("The server's reply was cut off.");
  const detail = Array.isArray(answer?.detail) ? answer.detail[0]?.msg : answer?.detail;
  const message = typeof detail === "string" ? detail : `The server answered ${response.status}.`;
  throw new CallError(message, answer?.code);
}
