// What the filters leave of the run, and where it goes in the diagram.

const [ROW, HEADING, DIVE, LOOP] = [28, 44, 50, 28];

/** @typedef {{ name: string, agents: number[] }} Lane */

/** @param {string} name */
const stemOf = (name) => name.replace(/[_-]?\d+$/, "") || name;

/**
 * A name, the name of a group without its number, or else a part of names.
 * @param {string[]} names
 * @param {string} wanted
 */
function agentsCalled(names, wanted) {
  /** @type {((name: string) => boolean)[]} */
  const tests = [(it) => it === wanted, (it) => stemOf(it) === wanted, (it) => it.toLowerCase().includes(wanted.toLowerCase())];
  return tests.map((test) => names.flatMap((name, id) => (test(name) ? [id] : []))).find((found) => found.length) ?? [];
}

/**
 * By its whole name, by the value of a key, or else by a part of its name. Gives one more than each number.
 * @param {string[]} names
 * @param {string} wanted
 */
function enactmentsCalled(names, wanted) {
  /** @param {string} text */
  const bare = (text) => text.replace(/^"|"$/g, "").replaceAll(", ", ",");
  const part = bare(wanted);
  const some = names.flatMap((name, id) => (bare(name).includes(part) ? [id + 1] : []));
  const whole = some.filter((id) => [names[id - 1], ...partsOf(names[id - 1]).args].some((it) => bare(it) === part));
  return new Set(whole.length ? whole : some);
}

/**
 * Without its performative and its arguments.
 * @param {string} label
 */
const messageName = (label) => /^(?:\w+: )?([^([]*)/.exec(label)?.[1] ?? "";

class Layout {
  /** @param {Run} run */
  constructor(run) {
    const [agent, enactment, message, text] = ["agent", "enactment", "message", "text"].map((id) => control(id).value.trim());
    this.run = run;
    this.named = agent.split(",").map((it) => it.trim()).filter(Boolean);
    this.agents = agent ? new Set(this.named.flatMap((name) => agentsCalled(run.data.agents, name))) : null;
    this.enactments = enactment ? enactmentsCalled(run.data.enactments, enactment) : null;
    this.names = message ? new Set(message.toLowerCase().split(/[\s,]+/)) : null;
    this.texts = text ? run.textsWith(text) : null;
    this.isPair = control("pair").checked;

    const count = run.marks.kind.length;
    /** The height of each mark, or 0 if it is filtered out. */
    this.y = new Float64Array(count);
    /** For a sending or a reception, the next reception of its message, or -1. */
    this.next = new Int32Array(count).fill(-1);
    /** The sendings and notes, from the top down, and how far down each reaches. @type {number[]} */
    this.rows = [];
    this.ends = new Float64Array(count);
    this.touched = new Set(this.agents ?? []);
    this.messageCount = 0;
    this.bottom = this.placeMarks() + 2 * ROW;

    /** @type {Lane[]} */
    this.lanes = [];
    this.laneOf = new Int32Array(run.data.agents.length);
    this.placeLanes();
    this.margin = this.lanes.slice(0, 2000).reduce((most, lane) => Math.max(most, Math.min(widthOf(lane.name), 220)), 0) / 2 + 24;
    const sample = this.rows.slice(0, 300).map((mark) => widthOf(this.caption(mark).slice(0, 64)));
    this.wantedGap = Math.max(120, ...sample) + DIVE + 16;
    this.gap = this.wantedGap;
    this.width = 0;
  }

  /** @param {number} message */
  shows(message) {
    const { from, to, enactment, sentAt } = this.run.messages;
    const ends = this.agents ? Number(this.agents.has(from[message])) + Number(this.agents.has(to[message])) : 2;
    return ends >= (this.isPair ? 2 : 1)
      && (!this.enactments || this.enactments.has(enactment[message]))
      && (!this.texts || this.texts[this.run.events.text[sentAt[message]]] === 1)
      && (!this.names || this.names.has(messageName(this.run.label(message)).toLowerCase()));
  }

  /** @param {number} mark */
  showsNote(mark) {
    const { subject, lifeline, step } = this.run.marks;
    return !this.names && (!this.agents || this.agents.has(lifeline[mark]))
      && (!this.enactments || this.enactments.has(this.run.data.notes[subject[mark]][1]))
      && (!this.texts || this.texts[this.run.events.text[step[mark]]] === 1);
  }

  /** Gives the height of the last. */
  placeMarks() {
    const { marks, messages } = this.run;
    const [sending, latest] = [0, 0].map(() => new Int32Array(messages.from.length).fill(-1));
    let [y, above] = [HEADING + 8, -1];
    for (let mark = 0; mark < marks.kind.length; mark++) {
      const [kind, subject] = [marks.kind[mark], marks.subject[mark]];
      if (kind >= Mark.fault ? this.showsNote(mark) : kind === Mark.send && this.shows(subject)) {
        this.rows.push(mark);
        this.y[mark] = this.ends[mark] = y += ROW;
        this.touched.add(marks.lifeline[mark]);
        above = mark;
        if (kind !== Mark.send) continue;
        sending[subject] = latest[subject] = mark;
        this.touched.add(messages.to[subject]);
        this.messageCount++;
      } else if (kind < Mark.fault && sending[subject] >= 0) {
        const isLevel = sending[subject] === above && messages.from[subject] !== messages.to[subject];
        this.y[mark] = this.ends[sending[subject]] = y += isLevel ? 0 : kind === Mark.receive ? ROW / 2 : ROW;
        latest[subject] = this.next[latest[subject]] = mark;
        above = -1;
      }
    }
    return y;
  }

  placeLanes() {
    const { agents, lifelines, isHere } = this.run.data;
    const isFiltered = this.agents || this.enactments || this.names || this.texts;
    /** @type {Map<string, Lane>} */
    const groups = new Map();
    const folds = control("fold").checked;
    agents.forEach((name, agent) => {
      if (!this.touched.has(agent) && (isFiltered || !isHere[agent])) return;
      const key = folds && stemOf(name) !== name && !this.named.includes(name) ? `${stemOf(name)} ` : name;
      if (!groups.has(key)) groups.set(key, { name: lifelines[agent], agents: [] });
      groups.get(key)?.agents.push(agent);
    });
    this.lanes = [...groups.values()];
    this.lanes.forEach((lane, column) => {
      const [first, count] = [agents[lane.agents[0]], lane.agents.length];
      if (count > 1) lane.name = `${count} × ${stemOf(first)}${lane.name.slice(first.length)}`;
      lane.agents.forEach((agent) => (this.laneOf[agent] = column));
    });
  }

  /**
   * Spreads the lanes over this many pixels, if they fit.
   * @param {number} room
   */
  spread(room) {
    const { marks, messages } = this.run;
    const last = this.lanes.length - 1;
    /** @param {number} mark */
    const juts = (mark) => this.laneOf[marks.lifeline[mark]] === last
      && (marks.kind[mark] !== Mark.send || this.laneOf[messages.to[marks.subject[mark]]] === last);
    const gaps = Math.max(last + Number(this.rows.some(juts)), 1);
    this.gap = Math.max(2 * this.margin, Math.min(this.wantedGap, Math.max((room - 2 * this.margin - 20) / gaps, 170)));
    this.width = 2 * this.margin + this.gap * gaps;
  }

  /** @param {number} agent */
  x(agent) {
    return this.margin + this.gap * this.laneOf[agent];
  }

  /**
   * The text of a sending or a note. It names an agent that has no lane to itself.
   * @param {number} mark
   */
  caption(mark) {
    const { marks, messages, data } = this.run;
    const [kind, subject] = [marks.kind[mark], marks.subject[mark]];
    /** @type {(agent: number, text: string) => string} */
    const ifFolded = (agent, text) => (this.lanes[this.laneOf[agent]].agents.length > 1 ? text : "");
    const own = ifFolded(marks.lifeline[mark], `${data.agents[marks.lifeline[mark]]} `);
    if (kind !== Mark.send) return `${kind === Mark.fault ? "⚠" : "§"} ${own}${data.notes[subject][0]}`;
    const to = ifFolded(messages.to[subject], `to ${data.agents[messages.to[subject]]} `);
    return `${this.run.chosen.has(subject) ? "★ " : ""}${own}${to}${own || to ? "│ " : ""}${this.run.label(subject)}`;
  }

  /**
   * The nearest step from this one on, in a direction, that the diagram shows, or -1.
   * @param {number} step
   * @param {number} direction
   */
  shownStep(step, direction) {
    for (; step >= 0 && step < this.run.steps; step += direction) {
      if (this.y[this.run.markAt[step]] > 0) return step;
    }
    return -1;
  }
}
