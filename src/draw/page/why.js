// For one step of the run: its line of source, the steps that caused it, and those that it caused.

const [MOST_CAUSES, MOST_EFFECTS] = [30, 12];

/**
 * @param {Run} run
 * @param {number} now
 */
function showWhy(run, now) {
  const panel = byId("why");
  const { kind, cause, subject } = run.events;
  // The end of a plan is a step too, but says nothing.
  while (now > 0 && kind[now] === Kind.other) now--;
  panel.replaceChildren();
  if (!run.steps) return;
  add(panel, "h2", {}, "At this step");
  addStep(add(panel, "ul", { class: "own" }), run, now, 2);
  if (kind[now] === Kind.send || kind[now] === Kind.receive) {
    const pair = [run.messages.from, run.messages.to].map((ends) => run.data.agents[ends[subject[now]]]);
    add(add(panel, "p"), "button", { "data-pair": pair.join(", ") }, `Follow the talk of ${pair.join(" and ")}`);
  }
  add(panel, "h2", {}, "Because, before that");
  const causes = add(panel, "ul", { class: "causes" });
  let step = now;
  while (cause[step] && causes.children.length < MOST_CAUSES) addStep(causes, run, (step = cause[step] - 1), 0);
  add(panel, "p", { class: "quiet" }, cause[step] ? "Click the last step to go further back." : beginningOf(run, step));
  const effects = [];
  for (let later = cause.indexOf(now + 1, now); later >= 0 && effects.length < MOST_EFFECTS; later = cause.indexOf(now + 1, later + 1)) {
    if (kind[later] !== Kind.other) effects.push(later);
  }
  if (effects.length) add(panel, "h2", {}, "It led to");
  const list = add(panel, "ul", { class: "effects" });
  effects.forEach((later) => addLink(list, later, run.describe(later)));
}

/**
 * For a step that no other has caused.
 * @param {Run} run
 * @param {number} step
 */
function beginningOf(run, step) {
  const [kind, text] = [run.events.kind[step], run.textAt(step)];
  if (text.includes("source(percept)")) return "The environment has given that percept.";
  if (kind === Kind.commitment && /^(violated|expired)/.test(text)) return "Its deadline has passed.";
  if (kind === Kind.receive) return "That message was sent where, or before, this trace could see it.";
  if (kind === Kind.plan) return "That is an initial goal, or comes from a test, a client or a timer.";
  return kind === Kind.belief ? "The agent had that belief from the start, or got it from outside." : "";
}

/**
 * With the line of its plan or of the step that did it, and so many lines around that.
 * @param {Element} list
 * @param {Run} run
 * @param {number} step
 * @param {number} around
 */
function addStep(list, run, step, around) {
  const item = addLink(list, step, run.describe(step));
  for (const [number, what] of /** @type {[number, string][]} */ ([[run.events.plan[step], "the plan"], [run.events.place[step], "the step"]])) {
    const [, file, line] = /^(.*):(\d+)$/s.exec(run.text(number)) ?? [];
    if (!file) continue;
    add(item, "div", { class: "quiet" }, `${what} at ${fileName(file)}:${line}`);
    const lines = run.data.sources[file]?.split("\n", Number(line) + around) ?? [];
    const first = Math.max(Number(line) - 1 - around, 0);
    if (lines.length <= first) continue;
    const code = add(item, "pre");
    lines.slice(first).forEach((text, at) => add(code, around && first + at + 1 === Number(line) ? "mark" : "span", {}, `${text.slice(0, 300)}\n`));
  }
}
