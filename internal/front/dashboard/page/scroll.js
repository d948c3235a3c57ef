// Going back returns to where the person was. A tile marks the spot, since those off the screen have only a guessed height.

/** @type {Map<string, {y: number, id?: string, top: number}>} By the address's fragment. */
const spots = new Map();

history.scrollRestoration = "manual";
history.replaceState({ seen: true }, "");

/** @param {string} fragment */
export function leave(fragment) {
  const tiles = [...document.querySelectorAll(".room:not(.favourites) [data-device]")];
  const mark = scrollY > 0 ? tiles.find((tile) => tile.getBoundingClientRect().top > 0) : undefined;
  spots.set(fragment, { y: scrollY, id: mark?.getAttribute("data-device") ?? undefined, top: mark?.getBoundingClientRect().top ?? 0 });
}

/** Repeats a scroll while the tiles that it brought into view take their real height. */
export function settleOn(/** @type {() => void} */ scroll, frames = 3) {
  scroll();
  if (frames) requestAnimationFrame(() => settleOn(scroll, frames - 1));
}

/** @param {string} fragment */
export function arrive(fragment) {
  const spot = history.state?.seen ? spots.get(fragment) : undefined;
  history.replaceState({ seen: true }, "");
  const mark = spot?.id && document.querySelector(`.room:not(.favourites) [data-device="${CSS.escape(spot.id)}"]`);
  scrollTo(0, spot?.y ?? 0);
  if (spot && mark) settleOn(() => scrollBy(0, mark.getBoundingClientRect().top - spot.top));
}
