// A double tap is one action, whatever has slid or scrolled under the finger meanwhile.

/** In milliseconds. A second tap on the same control may be meant, so it is let through sooner. */
const within = { same: 450, other: 800 };
const fingerWidth = 24;

let last = { time: -Infinity, x: 0, y: 0, control: /** @type {Element | null} */ (null) };

addEventListener(
  "click",
  (event) => {
    const control = event.target instanceof Element ? event.target.closest("button, a") : null;
    if (!control || !event.detail || control.matches(".estop")) return; // a key is no tap, and nothing holds up the stop
    const isSame = control === last.control;
    const isNear = Math.hypot(event.clientX - last.x, event.clientY - last.y) < fingerWidth;
    const isSoon = event.timeStamp - last.time < within[isSame ? "same" : "other"];
    if (isNear && isSoon && !(isSame && control.matches("[data-repeats]"))) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      last = { time: event.timeStamp, x: event.clientX, y: event.clientY, control };
    }
  },
  true,
);
