// What the environment has drawn and what agents have recorded. Both follow the slider.

const [MOST_PLOTS, MOST_SERIES, MOST_POINTS, LARGEST_GRID] = [12, 8, 2000, 560];
const PLOT = { width: 560, height: 190, left: 64, bottom: 24, top: 8 };

/** @typedef {{ steps: number[], values: number[] }} Series */

class Results {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    /** Each moves the mark of one plot to a step. @type {((now: number) => void)[]} */
    this.cursors = [];
    byId("plots").replaceChildren();
    const plots = [...this.series()];
    plots.slice(0, MOST_PLOTS).forEach(([name, all]) => this.plot(name, all));
    if (plots.length > MOST_PLOTS) add(byId("plots"), "p", { class: "quiet" }, `${plots.length - MOST_PLOTS} more results are not plotted.`);
    this.isEmpty = !plots.length && !run.data.pictures.length;
  }

  /** One plot for each name of a result, and in it one line for each place that holds numbers. */
  series() {
    /** @type {Map<string, Map<string, Series>>} */
    const plots = new Map();
    const { kind } = this.run.events;
    for (let step = kind.indexOf(Kind.record); step >= 0; step = kind.indexOf(Kind.record, step + 1)) {
      const { name, args } = partsOf(this.run.textAt(step));
      const numbers = args.map((arg) => (/^-?[\d.]/.test(arg) ? Number(arg) : NaN));
      numbers.forEach((value, at) => {
        if (!Number.isFinite(value)) return;
        const title = `${name}(${args.map((arg, other) => (other === at ? "●" : Number.isFinite(numbers[other]) ? "_" : arg)).join(",")})`;
        const all = plots.get(name) ?? new Map();
        const series = all.get(title) ?? { steps: [], values: [] };
        plots.set(name, all.set(title, series));
        series.steps.push(step);
        series.values.push(value);
      });
    }
    return plots;
  }

  /**
   * @param {string} name
   * @param {Map<string, Series>} every
   */
  plot(name, every) {
    const { run } = this;
    const [panel, all] = [byId("plots"), [...every].slice(0, MOST_SERIES)];
    const values = all.flatMap(([, series]) => series.values);
    const [low, high] = [values.reduce((a, b) => Math.min(a, b), 0), values.reduce((a, b) => Math.max(a, b), 0)];
    const end = run.timeAt(run.steps);
    /** @param {number} step */
    const x = (step) => PLOT.left + (end ? run.timeAt(step) / end : step / run.steps) * (PLOT.width - PLOT.left - 8);
    /** @param {number} value */
    const y = (value) => PLOT.top + (1 - (value - low) / (high - low || 1)) * (PLOT.height - PLOT.top - PLOT.bottom);
    add(panel, "h2", {}, every.size > all.length ? `${name}: ${all.length} of ${every.size} lines` : name);
    const svg = add(panel, "svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `${name} over time` });
    const floor = PLOT.height - PLOT.bottom;
    add(svg, "path", { d: `M${PLOT.left} ${PLOT.top} V${floor} H${PLOT.width}`, stroke: FAINT, fill: "none" });
    [low, high].forEach((it) => add(svg, "text", { x: PLOT.left - 6, y: y(it) + 5, "text-anchor": "end" }, `${+it.toPrecision(4)}`));
    add(svg, "text", { x: PLOT.left, y: floor + 18 }, "0");
    add(svg, "text", { x: PLOT.width, y: floor + 18, "text-anchor": "end" }, end ? timeText(end) : counted(run.steps, "event"));
    const cursor = add(svg, "path", { stroke: "#e0b000", "stroke-width": 2, class: "cursor" });
    this.cursors.push((now) => cursor.setAttribute("d", `M${x(now)} ${PLOT.top} V${floor}`));
    all.forEach(([title, { steps, values }], number) => {
      const stride = Math.ceil(steps.length / MOST_POINTS);
      const points = steps.flatMap((step, at) => (at % stride ? [] : [`${x(step).toFixed(1)} ${y(values[at]).toFixed(1)}`]));
      const stroke = run.data.colours[number];
      const look = { stroke, fill: "none", "stroke-width": points.length > 1 ? 1.8 : 7, "stroke-linecap": "round", class: "series" };
      add(svg, "path", { d: `M${points[0]} L${points.join(" L")}`, ...look });
      const legend = add(panel, "div", { style: `color: ${stroke}`, class: "value" });
      this.cursors.push((now) => {
        legend.textContent = inWrittenOrder(`${title}: ${values[countWhile(steps.length, (at) => steps[at] <= now) - 1] ?? "none yet"}`);
      });
    });
  }

  /** @param {number} now */
  show(now) {
    this.cursors.forEach((move) => move(now));
    const { pictures } = this.run.data;
    const panel = byId("grid");
    panel.replaceChildren();
    // The first is drawn as the run starts, so it stands for the steps before it too.
    const picture = pictures[Math.max(countWhile(pictures.length, (at) => pictures[at][0] <= now) - 1, 0)]?.[1];
    if (picture) this.drawGrid(panel, picture);
  }

  /**
   * @param {Element} panel
   * @param {Picture} picture
   */
  drawGrid(panel, { width, height, layers }) {
    const { colours } = this.run.data;
    const cell = Math.min(LARGEST_GRID / Math.max(width, height, 1), 48);
    add(panel, "h2", {}, `The grid, ${width} × ${height}`);
    const size = { width: Math.ceil(width * cell) + 1, height: Math.ceil(height * cell) + 1 };
    const canvas = /** @type {HTMLCanvasElement} */ (add(panel, "canvas", { ...size, role: "img", "aria-label": "The grid" }));
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    Object.assign(pen, { fillStyle: "#f6f8fa", font: "11px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    pen.fillRect(0, 0, size.width, size.height);
    pen.fillStyle = "#c9d1da";
    for (let x = 0; x <= width && cell >= 8; x++) pen.fillRect(Math.round(x * cell), 0, 1, size.height);
    for (let y = 0; y <= height && cell >= 8; y++) pen.fillRect(0, Math.round(y * cell), size.width, 1);
    const legend = add(panel, "p");
    layers.forEach(({ name, cells, labels }, number) => {
      const colour = colours[number % colours.length];
      // Later layers are smaller, so that those below still show.
      const inset = cell >= 8 ? 1 + Math.min(number, 3) * cell * 0.04 : 0;
      cells.forEach(([x, y], at) => {
        pen.fillStyle = colour;
        pen.fillRect(x * cell + inset, y * cell + inset, Math.max(cell - 2 * inset, 1), Math.max(cell - 2 * inset, 1));
        pen.fillStyle = "#fff";
        if (cell >= 28 && labels?.[at]) pen.fillText(labels[at], (x + 0.5) * cell, (y + 0.5) * cell, cell - 2 * inset - 2);
      });
      add(legend, "span", { style: `color: ${colour}; margin-right: 1em`, class: "layer" }, `■ ${name}: ${cells.length}`);
    });
  }
}
