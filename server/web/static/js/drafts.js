// What a visitor has typed. It is kept for each scenario, and outlives the episode and the page.

/** A browser may refuse storage, or have none left. The page then works without it. */
export function stored(area, key) {
  const attempt = (use) => {
    try {
      return use(globalThis[area]);
    } catch {
      return null;
    }
  };
  return {
    read: () => attempt((storage) => JSON.parse(storage.getItem(key))),
    write: (value) => attempt((storage) => storage.setItem(key, JSON.stringify(value))),
  };
}

export function draftOf({ scenario }, { generated }, name) {
  const problem = generated ? scenario : scenario.task_name;
  return stored("localStorage", JSON.stringify(["draft", problem, name]));
}
