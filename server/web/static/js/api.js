// The server's routes. Addresses are relative, so the page works behind any path prefix.

export const baseUrl = new URL(".", location.href).href.replace(/\/$/, "");

/** GET the route, or POST the body to it. A failure's message is fit to show. */
export async function call(route, body) {
  const request = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`${baseUrl}/${route}`, request).catch(() => {
    throw new Error("The server cannot be reached. Try again in a moment.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const detail = Array.isArray(answer?.detail) ? answer.detail[0]?.msg : answer?.detail;
  throw new Error(typeof detail === "string" ? detail : `The server answered ${response.status}.`);
}
