// What one phone keeps for itself: its language, favourites, folded rooms and the notices that it has read.

/** @type {(name: string, store?: "localStorage" | "sessionStorage") => string | null} */
export function recall(name, store = "localStorage") {
  try {
    return window[store].getItem(name);
  } catch {
    return null; // a browser may refuse to store anything
  }
}

/** @type {(name: string, text: string, store?: "localStorage" | "sessionStorage") => void} */
export function keep(name, text, store = "localStorage") {
  try {
    window[store].setItem(name, text);
  } catch {
    // It then lasts until the page is closed.
  }
}

const maxKept = 500;

/** @param {string} name */
export function keptSet(name) {
  const members = new Set(recall(name)?.split("\n").slice(1));
  return {
    /** @param {string} member */
    has: (member) => members.has(member),
    /** @type {(member: string, isIn: boolean) => void} */
    set(member, isIn) {
      members[isIn ? "add" : "delete"](member);
      keep(name, ["", ...[...members].slice(-maxKept)].join("\n"));
    },
  };
}

export const favourites = keptSet("favourites");
