// What each agent intends, may send, owes, believes and has printed at one moment.

const [MOST_AGENTS, MOST_LINES] = [12, 40];

/** @type {Record<number, string>} */
const PART_OF_KIND = {
  [Kind.plan]: "Intentions", [Kind.enable]: "Enabled", [Kind.commitment]: "Commitments", [Kind.belief]: "Beliefs",
  ...Object.fromEntries([Kind.print, Kind.record, Kind.act, Kind.input, Kind.warn, Kind.fail, Kind.move, Kind.end].map((kind) => [kind, "Output"])),
};
const PARTS = ["Intentions", "Enabled", "Commitments", "Beliefs", "Output"];
const PART_NUMBERS = Object.values(Kind).map((kind) => PARTS.indexOf(PART_OF_KIND[kind]));

class State {
  /**
   * @param {Layout} layout
   * @param {Set<string>} closed The agents whose boxes the user has closed.
   */
  constructor(layout, closed) {
    this.run = layout.run;
    this.closed = closed;
    const wanted = control("find").value.trim();
    this.texts = wanted ? this.run.textsWith(wanted) : null;
    const shown = [...new Set([...(layout.agents ?? []), ...layout.lanes.flatMap((lane) => lane.agents)])];
    this.agents = wanted ? [...this.run.data.agents.keys()] : shown;
    byId("minds").style.minHeight = "";
  }

  /**
   * For each part: the steps at which the latest things began that hold now, and how many hold.
   * @param {number} agent
   * @param {number} now
   */
  holding(agent, now) {
    const { kind, until, text } = this.run.events;
    const [own, texts] = [this.run.stepsOf[agent], this.texts];
    const parts = PARTS.map((name) => ({ name, count: 0, steps: /** @type {number[]} */ ([]) }));
    for (let at = countWhile(own.length, (at) => own[at] <= now) - 1; at >= 0; at--) {
      const step = own[at];
      const part = PART_NUMBERS[kind[step]];
      if (part < 0 || (until[step] && until[step] <= now) || (texts && !texts[text[step]])) continue;
      if (parts[part].count++ < MOST_LINES) parts[part].steps.push(step);
    }
    return parts.filter((part) => part.count);
  }

  /** @param {number} now */
  show(now) {
    const panel = byId("minds");
    // If it shrank below what is scrolled past, the browser would scroll back.
    const scroller = byId("state");
    panel.style.minHeight = scroller.scrollTop ? `${scroller.scrollTop + scroller.clientHeight}px` : "";
    panel.replaceChildren();
    const more = [];
    for (const agent of this.agents) {
      const isFull = panel.children.length >= MOST_AGENTS;
      const parts = isFull && !this.texts ? [] : this.holding(agent, now);
      if (this.texts && !parts.length) continue;
      if (isFull) more.push(this.run.data.agents[agent]);
      else this.showAgent(panel, agent, parts, now);
    }
    const names = `${more.slice(0, 100).join(", ")}${more.length > 100 ? " …" : ""}`;
    if (more.length) add(panel, "p", { class: "quiet" }, `${this.texts ? "Also found in" : "Not shown are"} ${counted(more.length, "agent")}: ${names}`);
    if (!panel.children.length) add(panel, "p", { class: "quiet" }, "No agent has that at this moment.");
  }

  /**
   * @param {Element} panel
   * @param {number} agent
   * @param {{ name: string, count: number, steps: number[] }[]} parts
   * @param {number} now
   */
  showAgent(panel, agent, parts, now) {
    const [name, { subject }] = [this.run.data.lifelines[agent], this.run.events];
    const box = add(panel, "details", this.closed.has(name) ? {} : { open: "" });
    add(box, "summary", {}, name).onclick = () => this.closed.delete(name) || this.closed.add(name);
    for (const { name, count, steps } of parts) {
      add(box, "h2", {}, count > steps.length ? `${name}: the latest ${steps.length} of ${count.toLocaleString("en")}` : name);
      const list = add(box, "ul", { class: name.toLowerCase() });
      if (name === "Intentions") steps.sort((a, b) => subject[a] - subject[b] || a - b);
      steps.forEach((step, at) => addLink(list, step, this.line(step, steps[at - 1], now), step === now ? "new" : ""));
    }
    if (!parts.length) add(box, "p", { class: "quiet" }, "Nothing at this moment.");
  }

  /**
   * @param {number} step
   * @param {number | undefined} above The step of the line before.
   * @param {number} now
   */
  line(step, above, now) {
    const { run } = this;
    const [text, subject] = [run.textAt(step), run.events.subject[step]];
    switch (run.events.kind[step]) {
      case Kind.plan: {
        const lead = above !== undefined && run.events.subject[above] === subject ? "  ↳" : `#${subject}`;
        return `${lead} ${text}  ${fileName(run.text(run.events.plan[step]))}`;
      }
      case Kind.commitment: {
        const due = (subject - 1) * 1000;
        return subject ? `${text}, due at ${timeText(due)}, in ${timeText(Math.max(due - run.timeAt(now), 0))}` : text;
      }
      case Kind.belief: case Kind.enable: case Kind.print: return text;
      default: return run.describe(step);
    }
  }
}
