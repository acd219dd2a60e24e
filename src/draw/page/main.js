// Joins the controls to the views. All that is shown follows from the controls, and the address holds their values,
// so the browser's Back button and a copied address bring back both.

const FILTERS = ["agent", "pair", "enactment", "message", "text", "fold"];
const TABS = ["summary", "state", "why", "results"];
const [MOST_SUGGESTIONS, MOST_UNFOLDED] = [500, 12];

class Viewer {
  /**
   * @param {Data} data
   * @param {boolean} isLive
   */
  constructor(data, isLive) {
    this.isLive = isLive;
    this.slider = control("time");
    this.tab = "summary";
    /** @type {Set<string>} */
    this.closed = new Set();
    this.saving = 0;
    this.run = new Run(data);
    this.results = this.introduce();
    this.readAddress();
    this.diagram = new Diagram(new Layout(this.run));
    this.state = new State(this.diagram.layout, this.closed);
    this.listen();
    this.show(true);
  }

  /** Shows what does not depend on the controls. */
  introduce() {
    const { run } = this;
    document.title = byId("title").textContent = run.data.title;
    const labels = Array.from(run.messages.from.subarray(0, 20000), (_, message) => messageName(run.label(message)));
    const groups = run.data.agents.slice(0, 20000).map(stemOf);
    const lists = { agents: [...groups, ...run.data.agents], enactments: run.data.enactments, messages: labels };
    for (const [id, values] of Object.entries(lists)) {
      const some = [...new Set(values)].slice(0, MOST_SUGGESTIONS);
      // A list that is made anew closes while the user chooses from it.
      if (byId(id).children.length === some.length) continue;
      byId(id).replaceChildren();
      some.forEach((value) => add(byId(id), "option", { value }));
    }
    this.slider.max = `${Math.max(run.steps - 1, 0)}`;
    document.body.classList.toggle("without-messages", !this.isLive && !run.marks.kind.length);
    showSummary(run, this.isLive);
    const results = new Results(run);
    byId("tab-results").hidden = results.isEmpty;
    return results;
  }

  /**
   * For a live run. The slider keeps up with it, unless the user has moved it back.
   * @param {Data} data
   * @param {boolean} isAfresh The steps are numbered anew.
   */
  update(data, isAfresh) {
    const keepsUp = isAfresh || this.slider.value === this.slider.max;
    this.run = new Run(data);
    this.results = this.introduce();
    if (keepsUp) this.slider.value = this.slider.max;
    this.filter(keepsUp);
  }

  readAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    const { agents, failure } = this.run.data;
    for (const id of [...FILTERS, "find"]) {
      const isOn = id === "fold" && agents.length > MOST_UNFOLDED;
      if (control(id).type === "checkbox") control(id).checked = given.has(id) ? given.get(id) === "true" : isOn;
      else control(id).value = given.get(id) ?? "";
    }
    const isAtEnd = this.isLive || failure;
    this.slider.value = (!this.isLive && given.get("step")) || (isAtEnd ? this.slider.max : "0");
    this.tab = TABS.find((tab) => tab === given.get("tab") && !byId(`tab-${tab}`).hidden) ?? "summary";
  }

  /** @param {boolean} isNewPlace Back returns to before it. */
  writeAddress(isNewPlace) {
    const values = [...FILTERS, "find"].map((id) => [id, control(id).type === "checkbox" ? `${control(id).checked}` : control(id).value]);
    const address = `#${new URLSearchParams([...values, ["step", this.slider.value], ["tab", this.tab]].filter(([, value]) => value))}`;
    clearTimeout(this.saving);
    if (address !== location.hash) history[isNewPlace ? "pushState" : "replaceState"](null, "", address);
  }

  /** Browsers refuse many changes of address in a row, as a dragged slider would make. */
  writeAddressSoon() {
    clearTimeout(this.saving);
    this.saving = setTimeout(() => this.writeAddress(false), 300);
  }

  /** @param {() => void} change */
  visit(change) {
    this.writeAddress(false);
    change();
    this.writeAddress(true);
  }

  filter(follows = true) {
    this.diagram = new Diagram(new Layout(this.run));
    this.state = new State(this.diagram.layout, this.closed);
    this.show(follows);
  }

  /** @param {boolean} follows Whether the diagram scrolls to the present moment. */
  show(follows) {
    const { run, diagram } = this;
    const now = (diagram.now = this.slider.valueAsNumber);
    byId("count").textContent = `${diagram.layout.messageCount.toLocaleString("en")} of ${counted(run.messages.from.length, "message")}`;
    byId("moment").textContent = `${timeText(run.timeAt(now))}, event ${Math.min(now + 1, run.steps).toLocaleString("en")} of ${run.steps.toLocaleString("en")}`;
    if (follows) diagram.follow();
    diagram.draw();
    for (const tab of TABS) {
      byId(tab).classList.toggle("away", tab !== this.tab);
      Object.assign(byId(`tab-${tab}`), { ariaSelected: `${tab === this.tab}`, tabIndex: tab === this.tab ? 0 : -1 });
    }
    if (this.tab === "state") this.state.show(now);
    if (this.tab === "why") showWhy(run, now);
    if (this.tab === "results") this.results.show(now);
  }

  /** @param {number} direction */
  move(direction) {
    const step = this.diagram.layout.shownStep(this.slider.valueAsNumber + direction, direction);
    this.slider.value = step >= 0 ? `${step}` : direction > 0 ? this.slider.max : "0";
    this.show(true);
    this.writeAddressSoon();
  }

  /** @param {string} step */
  explain(step) {
    [this.slider.value, this.tab] = [step, "why"];
    this.show(true);
    byId("why").scrollTop = 0;
  }

  /** @param {MouseEvent} event */
  click(event) {
    const target = /** @type {HTMLElement?} */ (/** @type {Element} */ (event.target).closest("[data-step], [data-agent], [data-pair]"));
    if (!target) return;
    const { step, agent, pair } = target.dataset;
    const isInPanel = target.closest("section");
    this.visit(() => {
      if (step) return this.explain(step);
      control("agent").value = pair ?? (control("agent").value === agent ? "" : (agent ?? ""));
      control("pair").checked = Boolean(pair);
      this.filter();
    });
    // What had the focus is gone.
    if (isInPanel) byId(this.tab).focus();
  }

  /** @param {string} tab */
  open(tab) {
    this.tab = tab;
    this.show(false);
    byId(`tab-${tab}`).focus();
    this.writeAddressSoon();
  }

  listen() {
    /** @type {Record<string, number>} */
    const directions = { ArrowLeft: -1, ArrowRight: 1 };
    this.slider.oninput = () => (this.show(true), this.writeAddressSoon());
    byId("back").onclick = () => this.move(-1);
    byId("forth").onclick = () => this.move(1);
    byId("filters").onsubmit = (event) => event.preventDefault();
    // The letters typed into one field are one place in the history.
    let lastEdited = "";
    for (const id of [...FILTERS, "find"]) {
      control(id).oninput = () => {
        this.filter(id !== "find");
        if (lastEdited === id && control(id).type !== "checkbox") this.writeAddressSoon();
        else this.writeAddress(true);
        lastEdited = id;
      };
      control(id).onblur = () => (lastEdited = "");
    }
    TABS.forEach((tab) => (byId(`tab-${tab}`).onclick = () => this.open(tab)));
    byId("tabs").onkeydown = ({ key }) => {
      const tabs = TABS.filter((tab) => !byId(`tab-${tab}`).hidden);
      if (key in directions) this.open(tabs[(tabs.indexOf(this.tab) + directions[key] + tabs.length) % tabs.length]);
    };
    byId("diagram").onkeydown = (event) => {
      if (event.altKey || event.shiftKey || !(event.key in directions || event.key === "Enter")) return;
      event.preventDefault();
      if (event.key === "Enter") this.visit(() => this.explain(this.slider.value));
      else this.move(directions[event.key]);
    };
    byId("diagram").onscroll = () => this.diagram.draw();
    document.body.onclick = (event) => this.click(event);
    onresize = onafterprint = () => (this.diagram.resize(), this.diagram.draw());
    onbeforeprint = () => this.diagram.drawForPrint();
    onpopstate = () => {
      clearTimeout(this.saving);
      lastEdited = "";
      this.readAddress();
      this.filter();
    };
  }
}

(() => {
  /** @type {Data?} */
  const recorded = JSON.parse(byId("data").textContent ?? "null");
  byId("data").remove();
  if (recorded) return void new Viewer(recorded, false);
  /** @type {Viewer | undefined} */
  let viewer;
  new Live((data, isAfresh) => (viewer ? viewer.update(data, isAfresh) : (viewer = new Viewer(data, true))));
})();
