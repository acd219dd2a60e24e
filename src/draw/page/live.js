// Keeps the page of a live run up to date, and pauses and steps that run.
// The token stays in memory, and goes only to the address that the page came from.

const POLL_MILLISECONDS = 400;

class Live {
  /** @param {(data: Data, isAfresh: boolean) => void} show */
  constructor(show) {
    this.show = show;
    this.visitor = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
    this.token = "";
    this.revision = 0;
    this.recording = 0;
    this.isPaused = false;
    byId("login").hidden = false;
    control("token").focus();
    byId("login").onsubmit = (event) => {
      event.preventDefault();
      this.token = control("token").value.trim();
      control("token").value = "";
      this.watch();
    };
    byId("pause").onclick = () => this.pace(this.isPaused ? "Resume" : { Steps: 0 });
    byId("step").onclick = () => this.pace({ Steps: 1 });
    addEventListener("pagehide", () => this.token && this.pace("Leave"));
  }

  /**
   * @param {string} route
   * @param {object} body
   */
  async ask(route, body) {
    const response = await fetch(`repl/${route}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${this.token}` },
      body: JSON.stringify({ visitor: this.visitor, ...body }),
      keepalive: route === "pace",
    });
    if ([401, 403].includes(response.status)) throw new RangeError("That is not the operator's token.");
    if (!response.ok) throw new Error((await response.json()).detail);
    return response.json();
  }

  /** @param {string | { Steps: number }} pace */
  async pace(pace) {
    // If the run is out of reach, the next poll says so.
    await this.ask("pace", { pace }).catch(() => {});
  }

  async watch() {
    byId("login").hidden = true;
    for (;;) {
      try {
        this.take(await this.ask("page", { revision: this.revision }));
      } catch (error) {
        const isRefused = error instanceof RangeError || !/^[!-~]+$/.test(this.token);
        byId("connection").textContent = isRefused ? "That is not the operator's token." : "The run has ended, or is out of reach.";
        byId("live").hidden = true;
        byId("login").hidden = !isRefused;
        if (isRefused) return;
        this.revision = 0;
      }
      await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS));
    }
  }

  /** @param {{ revision: number, recording: number, isPaused: boolean, data: Data? }} answer */
  take({ revision, recording, isPaused, data }) {
    if (data) this.show(data, recording !== this.recording);
    Object.assign(this, { revision, recording, isPaused });
    byId("live").hidden = false;
    byId("pause").textContent = isPaused ? "Resume" : "Pause";
    byId("connection").textContent = isPaused ? "Paused" : "Running";
  }
}
