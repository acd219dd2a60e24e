// Elements and text. Text from the run enters the page through `textContent` alone, so it stays text.

const [INK, FAINT, ALARM, CHOSEN] = ["#1f2933", "#8793a0", "#c62828", "#a85a00"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u200f\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/**
 * Keeps right-to-left text inside its quotes. Otherwise it takes the commas and numbers after it along.
 * @param {string} text
 */
function inWrittenOrder(text) {
  const plain = text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");
  return RIGHT_TO_LEFT.test(plain) ? plain.replace(/["']/g, "\u200e$&\u200e") : plain;
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function add(parent, tag, attributes = {}, text) {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = /** @type {HTMLElement} */ (document.createElementNS(space, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  if (text !== undefined) element.textContent = inWrittenOrder(text);
  return parent.appendChild(element);
}

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = getComputedStyle(document.documentElement).getPropertyValue("--mono");

/** @param {string} text */
const widthOf = (text) => ruler.measureText(text).width;

/**
 * In one line, and no wider than `room` pixels.
 * @param {string} text
 * @param {number} room
 */
function fitted(text, room) {
  const letters = [...text.slice(0, 400).replaceAll("\n", "↵")];
  if (text.length <= 400 && widthOf(letters.join("")) <= room) return letters.join("");
  const count = countWhile(letters.length, (at) => widthOf(`${letters.slice(0, at + 1).join("")}…`) <= room);
  return `${letters.slice(0, count).join("")}…`;
}

/**
 * How many of the numbers below `length` pass a test that splits them in two.
 * @param {number} length
 * @param {(at: number) => boolean} test
 */
function countWhile(length, test) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} micros */
const timeText = (micros) => (micros < 1e6 ? `${+(micros / 1000).toFixed(3)} ms` : `${+(micros / 1e6).toFixed(3)} s`);

/**
 * The name and the arguments of a term, split at the commas that are in no bracket and no string.
 * @param {string} term
 */
function partsOf(term) {
  const open = term.indexOf("(");
  if (open < 0) return { name: term, args: [] };
  const args = [""];
  let depth = 0;
  for (const [token] of term.slice(open + 1).matchAll(/"(?:\\.|[^"])*"|'[^']*'|[^"'()[\],]+|./gs)) {
    depth += "([".includes(token) ? 1 : ")]".includes(token) ? -1 : 0;
    if (depth < 0) break;
    if (token === "," && depth === 0) args.push("");
    else args[args.length - 1] += token;
  }
  return { name: term.slice(0, open), args };
}

/**
 * A line of a list that leads to a step of the run, where `main.js` says why it happened.
 * @param {Element} list
 * @param {number} step
 * @param {string} text
 * @param {string} look
 */
function addLink(list, step, text, look = "") {
  const item = add(list, "li", { class: look });
  add(item, "button", { "data-step": step }, text.length > 2000 ? `${text.slice(0, 2000)}…` : text);
  return item;
}
