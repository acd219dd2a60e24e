// The run, as `mod.rs` writes it: long lists of numbers, and one string with all its texts.

/** @typedef {[number, string]} Packed */
/** @typedef {Uint8Array | Uint16Array | Uint32Array} Column */
/** @typedef {{ name: string, cells: [number, number][], labels?: string[] }} Layer */
/** @typedef {{ width: number, height: number, layers: Layer[] }} Picture */
/** @typedef {{ test: string, problem: string, place: string?, expectation: string?, found: string[], schedule: string? }} Failure */
/**
 * @typedef {object} Data
 * @property {string} title
 * @property {boolean} isCut
 * @property {string[]} agents
 * @property {string[]} lifelines The names of the agents with their roles.
 * @property {boolean[]} isHere
 * @property {string[]} enactments
 * @property {[string, number][]} notes Each with one more than its enactment, or 0.
 * @property {[number, Picture][]} pictures Each with its step.
 * @property {Record<string, string>} sources
 * @property {[number, string, number?][]} choices A step, a text, and perhaps a message.
 * @property {Failure?} failure
 * @property {[number, number][]} clock The steps at which the time changes, with the new time.
 * @property {string[]} colours
 * @property {string} text
 * @property {Packed} textEnds
 * @property {Record<string, Packed>} events See `Entry` in `events.rs`.
 * @property {Record<string, Packed>} messages
 * @property {Record<string, Packed>} marks The sendings, receptions and notes, from the top of the diagram down.
 */

const Kind = {
  other: 0, start: 1, end: 2, belief: 3, commitment: 4, forget: 5, enable: 6, plan: 7, send: 8,
  receive: 9, print: 10, record: 11, act: 12, input: 13, warn: 14, fail: 15, spawn: 16, move: 17,
};
const Mark = { send: 0, receive: 1, overtaken: 2, duplicate: 3, fault: 4, note: 5 };

/**
 * @param {Packed} packed
 * @returns {Column}
 */
function unpack([width, text]) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  return width === 1 ? bytes : width === 2 ? new Uint16Array(bytes.buffer) : new Uint32Array(bytes.buffer);
}

/** @param {Record<string, Packed>} table */
const unpackAll = (table) => Object.fromEntries(Object.entries(table).map(([name, it]) => [name, unpack(it)]));

class Run {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.textEnds = unpack(data.textEnds);
    this.events = unpackAll(data.events);
    this.messages = unpackAll(data.messages);
    this.marks = unpackAll(data.marks);
    this.steps = this.events.kind.length;
    this.chosen = new Set(data.choices.map(([, , message]) => message));
    /** The mark of each step, or -1. */
    this.markAt = new Int32Array(this.steps).fill(-1);
    this.marks.step.forEach((step, mark) => (this.markAt[step] = mark));
    const counts = new Uint32Array(data.agents.length);
    for (let step = 0; step < this.steps; step++) counts[this.events.agent[step]]++;
    /** The steps of each agent. */
    this.stepsOf = Array.from(counts, (count) => new Uint32Array(count));
    for (let step = this.steps - 1; step >= 0; step--) {
      const agent = this.events.agent[step];
      this.stepsOf[agent][--counts[agent]] = step;
    }
  }

  /** @param {number} number */
  text(number) {
    return this.data.text.slice(number ? this.textEnds[number - 1] + 1 : 0, this.textEnds[number]);
  }

  /** @param {number} step */
  textAt(step) {
    return this.text(this.events.text[step]);
  }

  /** @param {number} message */
  label(message) {
    return this.textAt(this.messages.sentAt[message]);
  }

  /**
   * Says for each text whether it has this in it, in any letter case.
   * @param {string} wanted
   */
  textsWith(wanted) {
    const found = new Uint8Array(this.textEnds.length);
    // Terms are written with no space after a comma, but people type one.
    const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/, */g, ", ?"), "giu");
    let number = 0;
    while (pattern.test(this.data.text)) {
      while (this.textEnds[number] < pattern.lastIndex) number++;
      found[number] = 1;
      pattern.lastIndex = this.textEnds[number] + 1;
    }
    return found;
  }

  /** @param {number} step */
  timeAt(step) {
    const clock = this.data.clock;
    return clock[countWhile(clock.length, (at) => clock[at][0] <= step) - 1]?.[1] ?? 0;
  }

  /**
   * What happened at a step, as a sentence.
   * @param {number} step
   */
  describe(step) {
    const { agents } = this.data;
    const [who, text, subject] = [agents[this.events.agent[step]], this.textAt(step), this.events.subject[step]];
    switch (this.events.kind[step]) {
      case Kind.start: return `${who} starts`;
      case Kind.end: return `${who} ends`;
      case Kind.belief: case Kind.commitment: return `${who} believes ${text}`;
      case Kind.forget: return `${who} no longer believes ${text}`;
      case Kind.enable: return `${who} may send ${text}`;
      case Kind.plan: return `${who} starts a plan for ${text}`;
      case Kind.send: return `${who} sends to ${agents[this.messages.to[subject]]}: ${text}`;
      case Kind.receive: return `${who} gets from ${agents[this.messages.from[subject]]}: ${text}`;
      case Kind.print: return `${who} prints: ${text}`;
      case Kind.record: return `${who} records ${text}`;
      case Kind.act: return `${who} does ${text}`;
      case Kind.input: return `${who} is told by a client: ${text}`;
      case Kind.warn: case Kind.fail: return `⚠ ${text}`;
      case Kind.spawn: return `${who} starts the goal ${text} beside its plan`;
      case Kind.move: return `${who} asks to move to ${text}`;
      default: return "";
    }
  }
}
