// Draws the sequence diagram. Only what is in view becomes elements, so the length of the run hardly matters.

// Browsers cannot scroll over much more than this many pixels.
const LONGEST_SCROLL = 8e6;
const MOST_PASSING = 60;
const [PRINTED_WIDTH, PRINTED_ROWS] = [900, 400];

/** @typedef {{ top: number, left: number, width: number, height: number }} Box */

class Diagram {
  /** @param {Layout} layout */
  constructor(layout) {
    this.layout = layout;
    this.run = layout.run;
    this.frame = byId("diagram");
    this.canvas = byId("canvas");
    this.now = 0;
    this.resize();
  }

  resize() {
    this.layout.spread(this.frame.clientWidth);
    byId("extent").style.width = `${this.layout.width}px`;
    byId("extent").style.height = `${Math.min(this.layout.bottom, LONGEST_SCROLL)}px`;
  }

  /** Pixels of the diagram for each pixel of scrolling. */
  scale() {
    const [bottom, seen] = [this.layout.bottom, this.frame.clientHeight];
    return bottom > LONGEST_SCROLL ? (bottom - seen) / (LONGEST_SCROLL - seen) : 1;
  }

  /** @returns {{ x: number, y: number } | undefined} */
  latestPoint() {
    const mark = this.run.markAt[this.layout.shownStep(this.now, -1)];
    return mark >= 0 ? { x: this.layout.x(this.run.marks.lifeline[mark]), y: this.layout.y[mark] } : undefined;
  }

  /** Scrolls to the present moment, unless it is in view. */
  follow() {
    const { frame } = this;
    const { x, y } = this.latestPoint() ?? { x: 0, y: 0 };
    const top = frame.scrollTop * this.scale();
    if (y < top + HEADING + ROW || y > top + frame.clientHeight - ROW) frame.scrollTop = (y - frame.clientHeight / 2) / this.scale();
    if (x < frame.scrollLeft || x > frame.scrollLeft + frame.clientWidth) frame.scrollLeft = x - frame.clientWidth / 2;
  }

  draw() {
    const { scrollTop, scrollLeft, clientWidth, clientHeight } = this.frame;
    this.drawBox({ top: scrollTop * this.scale(), left: scrollLeft, width: clientWidth, height: clientHeight });
  }

  /** From the first row in view, at a size that can be read on paper. */
  drawForPrint() {
    const top = this.frame.scrollTop * this.scale();
    this.layout.spread(PRINTED_WIDTH);
    const left = Math.max(0, Math.min(this.frame.scrollLeft, this.layout.width - PRINTED_WIDTH));
    this.drawBox({ top, left, width: PRINTED_WIDTH, height: Math.min(this.layout.bottom - top, PRINTED_ROWS * ROW) });
  }

  /** @param {Box} box */
  drawBox(box) {
    const { layout, canvas } = this;
    const { top, left, width, height } = box;
    canvas.replaceChildren();
    Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` }).forEach(([name, it]) => canvas.setAttribute(name, `${it}`));
    const first = Math.max(0, Math.floor((left - layout.margin) / layout.gap));
    const lanes = layout.lanes.slice(first, first + Math.ceil(width / layout.gap) + 2);
    for (const lane of lanes) {
      add(canvas, "path", { d: `M${layout.x(lane.agents[0]) - left} 0 V${height}`, stroke: FAINT, "stroke-dasharray": "6 4" });
    }
    const point = this.latestPoint();
    if (point) add(canvas, "circle", { cx: point.x - left, cy: point.y - top, r: 9, fill: "#ffd84d" });
    const [from, to] = [top, top + height + ROW].map((y) => countWhile(layout.rows.length, (at) => layout.y[layout.rows[at]] < y));
    let passing = 0;
    for (let at = from - 1; at >= 0; at--) {
      const end = layout.ends[layout.rows[at]];
      if (end >= top && (end <= top + height || passing++ < MOST_PASSING)) this.drawRow(layout.rows[at], box);
    }
    layout.rows.slice(from, to).forEach((mark) => this.drawRow(mark, box));
    add(canvas, "rect", { width, height: HEADING, fill: "#fff" });
    lanes.forEach((lane) => this.drawHeading(lane, left));
    if (!layout.rows.length) {
      const text = this.run.messages.from.length ? "No message fits the filters." : "No message is sent.";
      add(canvas, "text", { x: 16, y: HEADING + ROW, fill: INK, class: "label" }, text);
    }
  }

  /**
   * @param {Lane} lane
   * @param {number} left
   */
  drawHeading(lane, left) {
    const first = this.run.data.agents[lane.agents[0]];
    const [name, x] = [fitted(lane.name, 220), this.layout.x(lane.agents[0]) - left];
    const wide = widthOf(name) + 20;
    const group = add(this.canvas, "g", { class: "lifeline", "data-agent": lane.agents.length > 1 ? stemOf(first) : first });
    add(group, "title", {}, `Show only the messages of ${lane.name}, or all again`);
    add(group, "rect", { x: x - wide / 2, y: HEADING - 32, width: wide, height: 30, fill: "#f1f4f7", stroke: INK });
    add(group, "text", { x, y: HEADING - 12, "text-anchor": "middle", fill: INK }, name);
  }

  /**
   * @param {number} mark
   * @param {Box} box
   */
  drawRow(mark, box) {
    const { layout } = this;
    const { marks, messages, data } = this.run;
    const [kind, subject, step] = [marks.kind[mark], marks.subject[mark], marks.step[mark]];
    const [x1, y] = [layout.x(marks.lifeline[mark]) - box.left, layout.y[mark] - box.top];
    const x2 = kind === Mark.send ? layout.x(messages.to[subject]) - box.left : x1;
    const [low, high] = x1 === x2 ? [x1 + (kind === Mark.send ? LOOP : 0), x1 + Math.max(layout.gap, 600)] : [Math.min(x1, x2), Math.max(x1, x2)];
    if (high < 0 || Math.min(low, x1) > box.width) return;
    const group = add(this.canvas, "g", { class: step > this.now ? "message future" : "message", "data-step": step });
    add(group, "title", {}, kind === Mark.send ? this.run.label(subject) : data.notes[subject][0]);
    let colour = kind === Mark.fault ? ALARM : INK;
    if (kind === Mark.send) {
      const enactment = messages.enactment[subject];
      colour = this.run.chosen.has(subject) ? CHOSEN : enactment ? data.colours[(enactment - 1) % data.colours.length] : INK;
      this.drawArrows(group, mark, { x1, x2, y, top: box.top }, colour);
    }
    if (y < 0) return;
    // The label keeps to the part of its arrow that is in view.
    const [start, end] = [Math.max(low, 0) + 8, Math.min(high, box.width) - 8];
    const text = fitted(layout.caption(mark), Math.max(end - start, Math.min(high - low - 16, 200)));
    const isFromRight = x2 < x1 ? end - widthOf(text) >= 0 : start + widthOf(text) > box.width;
    const place = { x: isFromRight ? end : start, y: x1 === x2 ? y + 4 : y - 5, "text-anchor": isFromRight ? "end" : "start" };
    add(group, "text", { ...place, fill: colour, class: "label" }, text);
  }

  /**
   * One for each time that the message arrives.
   * @param {Element} group
   * @param {number} sending
   * @param {{ x1: number, x2: number, y: number, top: number }} place
   * @param {string} stroke
   */
  drawArrows(group, sending, { x1, x2, y, top }, stroke) {
    const { marks, messages, data } = this.run;
    const [message, side] = [marks.subject[sending], x2 < x1 ? -1 : 1];
    /** @type {(d: string, more?: Record<string, string | number>) => void} */
    const line = (d, more) => void add(group, "path", { d, stroke, fill: "none", "stroke-width": 1.3, ...more });
    for (let mark = this.layout.next[sending]; mark >= 0; mark = this.layout.next[mark]) {
      const [kind, y2] = [marks.kind[mark], this.layout.y[mark] - top];
      const [bendX, bendY] = x1 === x2 ? [x1 + LOOP, Math.max(y2, y + 8)] : [x2 - side * DIVE, y];
      const [tip, angle] = x1 === x2 ? [bendY, 0] : [y2, Math.atan2(bendY - y2, bendX - x2)];
      /** @param {number} turn */
      const barb = (turn) => `${x2 + 9 * Math.cos(angle + turn)} ${tip + 9 * Math.sin(angle + turn)}`;
      const dashes = kind === Mark.duplicate ? "2 3" : messages.isReply[message] ? "6 4" : "none";
      const isUnderWay = marks.step[sending] <= this.now && this.now < marks.step[mark];
      // Dashes over a very long line take long to draw.
      line(`M${x1} ${y} H${bendX} V${bendY} L${x2} ${tip}`, { "stroke-dasharray": y2 - y < 2000 ? dashes : "none", "stroke-width": isUnderWay ? 2.6 : 1.3 });
      line(`M${barb(0.42)} L${x2} ${tip} L${barb(-0.42)}`);
      if (kind === Mark.receive) continue;
      const place = { x: x2 - side * 18, y: y2 + 6, "text-anchor": side > 0 ? "end" : "start" };
      add(group, "text", { ...place, fill: ALARM, class: "label" }, kind === Mark.overtaken ? "overtaken" : "duplicate");
    }
    if (this.layout.next[sending] >= 0) return;
    const x = x1 === x2 ? x1 + LOOP : x2 - (side * DIVE) / 2;
    if (data.isCut || !data.isHere[messages.to[message]]) {
      line(`M${x1} ${y} H${x - side * 18}`);
      line(`M${x - side * 18} ${y} H${x}`, { "stroke-dasharray": "2 3", class: "under-way" });
    } else {
      line(`M${x1} ${y} H${x}`);
      line(`M${x - 5} ${y - 5} l10 10 m0 -10 l-10 10`, { stroke: ALARM, class: "lost" });
    }
  }
}
