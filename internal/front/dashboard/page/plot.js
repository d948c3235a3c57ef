// Plots. Their labels are HTML around a stretched drawing, so that they stay legible at any width.

import { h } from "./dom.js";

/** @typedef {{title: string, summary: string, top: string, bottom: string, from: string, to: string}} Labels */

/** @type {(labels: Labels, marks: Child) => VNode} */
function figure({ title, summary, top, bottom, from, to }, marks) {
  const grid = [0, 50, 100].map((y) => h("line.grid", { x1: 0, x2: 100, y1: y, y2: y }));
  return h(
    "figure.plot.panel",
    {},
    h("figcaption", {}, h("b", {}, title), h("small", {}, summary)),
    h("div.y-axis", { "aria-hidden": true }, h("small", {}, top), h("small", {}, bottom)),
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `${title}: ${summary}` }, grid, marks),
    h("div.x-axis", { "aria-hidden": true }, h("small", {}, from), h("small", {}, to)),
  );
}

/** @param {number} share */
const percent = (share) => Number((100 * Math.min(Math.max(share, 0), 1)).toFixed(2));

/**
 * Each point holds until the next. Both coordinates run from 0 to 1.
 * @type {(labels: Labels, points: number[][]) => VNode}
 */
export function stepPlot(labels, points) {
  const left = percent(points[0][0]);
  const steps = `${points.map(([x, y]) => `H${percent(x)}V${percent(1 - y)}`).join("")}H100`;
  return figure(labels, [
    h("path.area", { d: `M${left} 100${steps}V100z` }),
    h("path.trace", { d: `M${left} ${percent(1 - points[0][1])}${steps}` }),
  ]);
}

/**
 * A line for what was measured, over dashed steps for what was aimed at. Each breaks where a value is not known.
 * @type {(labels: Labels, measured: (number | undefined)[], aimed: (number | undefined)[]) => VNode}
 */
export function comparePlot(labels, measured, aimed) {
  /** @type {(values: (number | undefined)[], stepped: boolean) => string} */
  const trace = (values, stepped) =>
    values
      .map((value, i) => {
        if (value === undefined) return "";
        const [x, y] = [percent(i / (values.length - 1)), percent(1 - value)];
        return values[i - 1] === undefined ? `M${x} ${y}` : stepped ? `H${x}V${y}` : `L${x} ${y}`;
      })
      .join("");
  return figure(labels, [h("path.trace.aim", { d: trace(aimed, true) }), h("path.trace", { d: trace(measured, false) })]);
}

/**
 * A bar that stands for a failure is hollow.
 * @type {(labels: Labels, bars: {height: number, failed: boolean}[]) => VNode}
 */
export function barPlot(labels, bars) {
  const slot = 100 / bars.length;
  const width = Math.min(slot * 0.7, 6);
  const marks = bars.map(({ height, failed }, i) => {
    const size = Math.max(percent(height), 2);
    return h("rect", { class: failed ? "failure" : "success", x: (i + 0.5) * slot - width / 2, y: 100 - size, width, height: size });
  });
  return figure(labels, marks);
}
