// What the page opens on: the failure of a test with the steps that led there, or else the run in brief.

const [MOST_STORY_STEPS, MOST_CHOICES, MOST_FAULTS] = [60, 20, 10];
const STORY_KINDS = [Kind.send, Kind.receive, Kind.plan, Kind.forget, Kind.print, Kind.act, Kind.warn, Kind.fail, Kind.commitment];

/**
 * @param {Run} run
 * @param {boolean} isLive
 */
function showSummary(run, isLive) {
  const [panel, { failure, isCut, isHere, enactments }] = [byId("overview"), run.data];
  panel.replaceChildren();
  if (failure) showFailure(panel, run, failure);
  add(panel, "h2", {}, "The run");
  const counts = [counted(isHere.filter(Boolean).length, "agent"), counted(run.messages.from.length, "message")];
  if (enactments.length) counts.push(counted(enactments.length, "enactment"));
  add(panel, "p", {}, `${counts.join(", ")} and ${counted(run.steps, "event")} in ${timeText(run.timeAt(run.steps))}.`);
  if (isCut && !isLive) add(panel, "p", { class: "alarm" }, "The trace was cut short, so what came after its end is not known.");
  const faults = [];
  for (let step = 0; step < run.steps; step++) {
    const kind = run.events.kind[step];
    if (kind === Kind.fail || kind === Kind.warn || (kind === Kind.commitment && run.textAt(step).startsWith("violated("))) faults.push(step);
  }
  if (!faults.length) return void add(panel, "p", {}, "No goal has failed without a plan for that, and no commitment is violated.");
  add(panel, "h2", {}, `Failures, warnings and violations: ${faults.length > MOST_FAULTS ? `the first ${MOST_FAULTS} of ` : ""}${faults.length}`);
  const list = add(panel, "ul", { class: "faults" });
  faults.slice(0, MOST_FAULTS).forEach((step) => addLink(list, step, run.describe(step), "alarm"));
}

/**
 * @param {Element} panel
 * @param {Run} run
 * @param {Failure} failure
 */
function showFailure(panel, run, failure) {
  add(panel, "h3", { class: "alarm" }, `Failed: ${failure.test}`);
  add(panel, "p", {}, `${failure.place ? `At ${failure.place}, ` : ""}${failure.problem}`);
  if (failure.expectation) add(panel, "pre", { class: "failed" }, failure.expectation);
  if (failure.found.length) {
    add(panel, "h2", {}, "What was found");
    add(panel, "pre", { class: "found" }, failure.found.join("\n"));
  }
  add(panel, "h2", {}, "The choices of the schedule that mattered");
  const { choices } = run.data;
  const list = add(panel, "ul", { class: "choices" });
  for (const [step, text, message] of choices.slice(0, MOST_CHOICES)) {
    const at = typeof message === "number" ? run.messages.sentAt[message] : Math.min(step, run.steps - 1);
    addLink(list, at, `★ ${text}`, "chosen");
  }
  if (choices.length > MOST_CHOICES) add(panel, "p", {}, `There are ${choices.length - MOST_CHOICES} more.`);
  if (!choices.length) add(panel, "p", {}, "None: it fails when all happens in the usual order.");
  if (failure.schedule) add(panel, "p", { class: "quiet" }, `To repeat this run, add --replay ${failure.schedule}`);
  showStory(panel, run);
}

/**
 * @param {Element} panel
 * @param {Run} run
 */
function showStory(panel, run) {
  const { kind, subject, plan } = run.events;
  const steps = [];
  for (let step = run.steps - 1; step >= 0 && steps.length <= MOST_STORY_STEPS; step--) {
    if (STORY_KINDS.includes(kind[step])) steps.unshift(step);
  }
  add(panel, "h2", {}, steps.length > MOST_STORY_STEPS ? `The last ${MOST_STORY_STEPS} steps that led there` : "The steps that led there");
  const list = add(panel, "ul", { class: "story" });
  for (const step of steps.slice(-MOST_STORY_STEPS)) {
    const isChosen = kind[step] === Kind.receive && run.chosen.has(subject[step]);
    const place = plan[step] ? `, at ${fileName(run.text(plan[step]))}` : "";
    addLink(list, step, `${isChosen ? "★ " : ""}${run.describe(step)}${place}`, isChosen ? "chosen" : "");
  }
}

/** @param {string} place */
const fileName = (place) => place.replace(/^.*[/\\]/, "");
