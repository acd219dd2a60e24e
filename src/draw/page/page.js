// Only what is in view becomes elements, so the length of the run hardly matters.
// Text from the run enters the page through `textContent` alone.
"use strict";
(() => {
  const byId = id => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  byId("data").remove();

  const [SEND, RECEIVE, OVERTAKEN, DUPLICATE, FAULT] = [0, 1, 2, 3, 4];
  const [ROW, HEADING, DIVE, LOOP, CHARACTER] = [26, 44, 50, 28, 7.25];
  const [INK, FAINT, ALARM] = ["#1f2933", "#8793a0", "#c62828"];
  // Browsers cannot scroll over much more than this many pixels.
  const LONGEST_SCROLL = 8e6;
  const [MOST_PASSING, MOST_AGENTS, MOST_LINES, MOST_SUGGESTIONS] = [60, 12, 40, 500];

  const records = (flat, size, make) =>
    Array.from({ length: flat.length / size }, (_, at) => make(...flat.slice(at * size, (at + 1) * size)));
  const messages = records(data.messages, 5, (from, to, text, enactment, isReply) =>
    ({ from, to, label: data.texts[text], enactment: enactment - 1, isReply }));
  const marks = records(data.marks, 4, (kind, subject, lifeline, step) => ({ kind, subject, lifeline, step }));
  const [diagram, canvas, slider] = ["diagram", "canvas", "time"].map(byId);
  const folded = new Set();
  // What the filters leave, with its places.
  let view;

  function add(parent, tag, attributes = {}, text) {
    const element = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    if (text !== undefined) element.textContent = text;
    return parent.appendChild(element);
  }

  // How many items come before the first that fails the test, in a list that the test splits in two.
  function countWhile(items, test) {
    let [low, high] = [0, items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (test(items[middle])) low = middle + 1; else high = middle;
    }
    return low;
  }

  // The names that are the wanted one or have it as a key value, or else those that contain it.
  function matching(names, wanted) {
    const find = test => names.flatMap((name, id) => test(name) ? [id] : []);
    const whole = find(name => name === wanted || name.endsWith(`(${wanted})`) || name.endsWith(`("${wanted}")`));
    return whole.length ? whole : find(name => name.includes(wanted));
  }

  function filter() {
    const names = byId("agent").value.split(",").map(name => name.trim()).filter(Boolean);
    const wanted = byId("enactment").value.trim();
    const agents = names.length ? new Set(names.flatMap(name => matching(data.agents, name))) : null;
    const enactments = wanted ? new Set(matching(data.enactments, wanted)) : null;
    const isShown = ({ from, to, enactment }) =>
      (!agents || agents.has(from) || agents.has(to)) && (!enactments || enactments.has(enactment));
    const lifelines = new Set(agents ?? (enactments ? [] : data.agents.keys()));
    const [items, points, sent] = [[], [], new Map()];
    let [y, above, longest] = [HEADING + 8, null, 0];
    for (const { kind, subject, lifeline, step } of marks) {
      const message = kind >= FAULT ? null : messages[subject];
      if (message ? !isShown(message) : enactments || agents && !agents.has(lifeline)) continue;
      if (kind === SEND || !message) {
        above = { kind, message, lifeline, step, y: y += ROW, end: y, arrivals: [], note: message ? null : data.texts[subject] };
        items.push(above);
        if (message) {
          sent.set(subject, above);
          lifelines.add(message.from).add(message.to);
          longest = Math.max(longest, message.label.length);
        }
      } else {
        const item = sent.get(subject);
        if (item !== above || message.from === message.to) y += kind === RECEIVE ? ROW / 2 : ROW;
        item.arrivals.push({ kind, step, y: item.end = y });
        above = null;
      }
      points.push({ step, y, lifeline });
    }
    const lanes = [...lifelines].sort((a, b) => a - b);
    view = { items, lanes, agents, longest, bottom: y + 2 * ROW, points: points.sort((a, b) => a.step - b.step) };
    view.columns = new Map(lanes.map((lifeline, column) => [lifeline, column]));
    byId("count").textContent = `${sent.size.toLocaleString("en")} of ${messages.length.toLocaleString("en")} messages`;
    resize();
    moved();
  }

  function resize() {
    const { lanes, longest } = view;
    const heading = lanes.reduce((most, lifeline) => Math.max(most, data.lifelines[lifeline].length), 0);
    view.margin = Math.min(heading, 30) * CHARACTER / 2 + 24;
    const fitting = (diagram.clientWidth - 2 * view.margin - 20) / Math.max(lanes.length - 1, 1);
    const needed = Math.min(longest, 64) * CHARACTER + DIVE + 16;
    view.gap = Math.max(2 * view.margin, Math.min(needed, Math.max(fitting, 200)));
    const hasLoops = view.items.some(({ message, lifeline }) => lifeline === lanes.at(-1) && (!message || message.to === lifeline));
    const width = 2 * view.margin + view.gap * (lanes.length - (hasLoops ? 0 : 1));
    byId("extent").style.width = `${Math.max(width, 0)}px`;
    byId("extent").style.height = `${Math.min(view.bottom, LONGEST_SCROLL)}px`;
  }

  const scale = () => view.bottom > LONGEST_SCROLL
    ? (view.bottom - diagram.clientHeight) / (LONGEST_SCROLL - diagram.clientHeight) : 1;
  const xOf = lifeline => view.margin + view.gap * view.columns.get(lifeline);
  const latestPoint = () => view.points[countWhile(view.points, point => point.step <= slider.valueAsNumber) - 1];
  const cut = (text, room) => text.length > room ? `${text.slice(0, Math.max(Math.floor(room), 4) - 1)}…` : text;

  function drawItem({ kind, message, lifeline, step, y, arrivals, note }, top, left) {
    const now = slider.valueAsNumber;
    const group = add(canvas, "g", { class: step > now ? "message future" : "message" });
    group.onclick = () => goTo(now === step && arrivals.length ? arrivals[0].step : step, false);
    add(group, "title", {}, note ?? message.label);
    const [x1, y1] = [xOf(lifeline) - left, y - top];
    const [fill, sign] = kind === FAULT ? [ALARM, "⚠"] : [INK, "§"];
    if (!message) return add(group, "text", { x: x1 + 8, y: y1, fill, class: "label" }, cut(`${sign} ${note}`, 90));
    const [x2, isLoop] = [xOf(message.to) - left, message.from === message.to];
    const side = x2 < x1 ? -1 : 1;
    const stroke = message.enactment < 0 ? INK : data.colours[message.enactment % data.colours.length];
    const line = (d, more) => add(group, "path", { d, stroke, fill: "none", "stroke-width": 1.3, ...more });
    for (const { kind, step: arrived, y: end } of arrivals) {
      const y2 = end - top;
      const [bendX, bendY] = isLoop ? [x1 + LOOP, y2] : [x2 - side * DIVE, y1];
      const angle = Math.atan2(bendY - y2, bendX - x2);
      const barb = turn => `${x2 + 9 * Math.cos(angle + turn)} ${y2 + 9 * Math.sin(angle + turn)}`;
      const dashes = kind === DUPLICATE ? "2 3" : message.isReply ? "6 4" : "none";
      // Dashes over a very long line take long to draw.
      const look = { "stroke-dasharray": end - y < 2000 ? dashes : "none", "stroke-width": step <= now && now < arrived ? 2.6 : 1.3 };
      line(`M${x1} ${y1} H${bendX} V${bendY} L${x2} ${y2}`, look);
      line(`M${barb(0.42)} L${x2} ${y2} L${barb(-0.42)}`);
      if (kind !== RECEIVE) {
        const place = { x: x2 - side * 18, y: y2 + 6, "text-anchor": side > 0 ? "end" : "start" };
        add(group, "text", { ...place, fill: ALARM, class: "label" }, kind === OVERTAKEN ? "overtaken" : "duplicate");
      }
    }
    if (!arrivals.length) {
      const x = isLoop ? x1 + LOOP : x2 - side * DIVE / 2;
      line(`M${x1} ${y1} H${x}`);
      line(`M${x - 5} ${y1 - 5} l10 10 m0 -10 l-10 10`, { stroke: ALARM });
    }
    const place = { x: x1 + side * 8 + (isLoop ? LOOP : 0), y: isLoop ? y1 + 4 : y1 - 5, "text-anchor": side > 0 ? "start" : "end" };
    const room = (Math.max(Math.abs(x2 - x1), view.gap) - 16) / CHARACTER;
    add(group, "text", { ...place, fill: stroke, class: "label" }, cut(message.label, room));
  }

  function draw() {
    const [width, height] = [diagram.clientWidth, diagram.clientHeight];
    const [top, left] = [diagram.scrollTop * scale(), diagram.scrollLeft];
    canvas.replaceChildren();
    canvas.setAttribute("width", width);
    canvas.setAttribute("height", height);
    const first = Math.max(0, Math.floor((left - view.margin) / view.gap));
    const lanes = view.lanes.slice(first, first + Math.ceil(width / view.gap) + 2);
    for (const lifeline of lanes) {
      add(canvas, "path", { d: `M${xOf(lifeline) - left} 0 V${height}`, stroke: FAINT, "stroke-dasharray": "6 4" });
    }
    const point = latestPoint();
    if (point) add(canvas, "circle", { cx: xOf(point.lifeline) - left, cy: point.y - top, r: 9, fill: "#ffd84d" });
    const [from, to] = [top, top + height + ROW].map(y => countWhile(view.items, item => item.y < y));
    let passing = 0;
    for (let at = from - 1; at >= 0; at--) {
      const { end } = view.items[at];
      if (end >= top && (end <= top + height || passing++ < MOST_PASSING)) drawItem(view.items[at], top, left);
    }
    view.items.slice(from, to).forEach(item => drawItem(item, top, left));
    add(canvas, "rect", { width, height: HEADING, fill: "#fff" });
    for (const lifeline of lanes) {
      const [name, x] = [cut(data.lifelines[lifeline], 30), xOf(lifeline) - left];
      const [group, wide] = [add(canvas, "g", { class: "lifeline" }), name.length * CHARACTER + 20];
      add(group, "title", {}, `Show only the messages of ${data.agents[lifeline]}, or all again`);
      add(group, "rect", { x: x - wide / 2, y: HEADING - 32, width: wide, height: 30, fill: "#f1f4f7", stroke: INK });
      add(group, "text", { x, y: HEADING - 13, "text-anchor": "middle", fill: INK }, name);
      group.onclick = () => {
        byId("agent").value = byId("agent").value === data.agents[lifeline] ? "" : data.agents[lifeline];
        filter();
      };
    }
  }

  // The latest of the stretches that hold now, newest first, and how many there are in all.
  function holding(stretches) {
    const [now, wanted, found] = [slider.valueAsNumber, byId("find").value, []];
    let count = 0;
    for (let at = stretches.length - 3; at >= 0; at -= 3) {
      const [from, until] = [stretches[at], stretches[at + 1]];
      if (from > now || until && until <= now || wanted && !data.texts[stretches[at + 2]].includes(wanted)) continue;
      if (count++ < MOST_LINES) found.push({ index: at / 3, text: data.texts[stretches[at + 2]], isNew: from === now });
    }
    return { count, lines: found };
  }

  function asStacks({ count, lines }, intentions) {
    lines.sort((a, b) => intentions[a.index] - intentions[b.index] || a.index - b.index).forEach((line, at) => {
      const isFirst = !at || intentions[lines[at - 1].index] !== intentions[line.index];
      line.text = isFirst ? `#${intentions[line.index]} ${line.text}` : `  ↳ ${line.text}`;
    });
    return { count, lines };
  }

  function showMinds() {
    const panel = byId("minds");
    const agents = [...new Set([...view.agents ?? [], ...view.lanes])];
    const scrolled = panel.scrollTop;
    panel.replaceChildren();
    for (const agent of agents.slice(0, MOST_AGENTS)) {
      const mind = data.minds[agent];
      const box = add(panel, "details", folded.has(agent) ? {} : { open: "" });
      add(box, "summary", {}, data.lifelines[agent]).onclick = () => folded.delete(agent) || folded.add(agent);
      const parts = {
        Intentions: asStacks(holding(mind.plans), mind.intentions),
        Enabled: holding(mind.enabled),
        Beliefs: holding(mind.beliefs),
        Output: holding(mind.output),
      };
      for (const [name, { count, lines }] of Object.entries(parts).filter(([, { count }]) => count)) {
        add(box, "h2", {}, count > lines.length ? `${name}: the latest ${lines.length} of ${count.toLocaleString("en")}` : name);
        const list = add(box, "ul", { class: name.toLowerCase() });
        lines.forEach(({ text, isNew }) => add(list, "li", isNew ? { class: "new" } : {}, cut(text, 2000)));
      }
      if (box.children.length === 1) add(box, "p", { class: "quiet" }, "Nothing at this moment.");
    }
    if (agents.length > MOST_AGENTS) {
      add(panel, "p", { class: "quiet" }, `${agents.length - MOST_AGENTS} more agents. Name one above to see it.`);
    }
    panel.scrollTop = scrolled;
  }

  function moved(follows = true) {
    const now = slider.valueAsNumber;
    const time = data.clock[countWhile(data.clock, ([step]) => step <= now) - 1]?.[1] ?? 0;
    byId("moment").textContent = `${(time / 1000).toFixed(3)} ms, event ${Math.min(now + 1, data.steps)} of ${data.steps}`;
    const point = latestPoint() ?? { y: 0 };
    const [top, x] = [diagram.scrollTop * scale(), xOf(point.lifeline) - diagram.scrollLeft];
    if (follows && (point.y < top + HEADING + ROW || point.y > top + diagram.clientHeight - ROW)) {
      diagram.scrollTop = (point.y - diagram.clientHeight / 2) / scale();
    }
    if (follows && (x < 0 || x > diagram.clientWidth)) diagram.scrollLeft += x - diagram.clientWidth / 2;
    draw();
    showMinds();
  }

  function goTo(step, follows) {
    slider.value = step;
    moved(follows);
  }

  document.title = byId("title").textContent = data.title;
  for (const list of ["agents", "enactments"]) {
    data[list].slice(0, MOST_SUGGESTIONS).forEach(value => add(byId(list), "option", { value }));
  }
  slider.value = slider.max = Math.max(data.steps - 1, 0);
  slider.oninput = () => moved();
  const pointsBefore = step => countWhile(view.points, point => point.step < step);
  byId("back").onclick = () => goTo(view.points[pointsBefore(slider.valueAsNumber) - 1]?.step ?? 0);
  byId("forth").onclick = () => goTo(view.points[pointsBefore(slider.valueAsNumber + 1)]?.step ?? slider.max);
  byId("agent").oninput = byId("enactment").oninput = filter;
  byId("find").oninput = showMinds;
  diagram.onscroll = draw;
  window.onresize = () => { resize(); draw(); };
  filter();
  diagram.scrollTo(0, 0);
  draw();
})();
