// Small helpers. The user's text is only ever set as text.

const find = (selector, within = document) => within.querySelector(selector);
const data = JSON.parse(find("#data").textContent);
const count = (number) => number.toLocaleString("en-GB");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const fromTemplate = (id) => find(`template#${id}`).content.firstElementChild.cloneNode(true);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Beside a word that reads from right to left, a browser would reorder a number's or date's parts.
const RIGHT_TO_LEFT = /([\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+(?:[ _][\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+)*)/g;
const isolated = (text) =>
  text.split(RIGHT_TO_LEFT).map((part, at) => (at % 2 ? element("bdi", "", part) : part));
// The same for a drawing, which has no <bdi>.
const isolatedText = (text) => text.replace(RIGHT_TO_LEFT, "\u2068$1\u2069");

function verdictButtons(label, onClick) {
  const group = fromTemplate("verdict");
  group.setAttribute("aria-label", label);
  for (const button of group.children) button.addEventListener("click", () => onClick(button.value));
  return group;
}

function showVerdict(within, verdict) {
  for (const button of within.querySelectorAll(".verdict button")) {
    button.setAttribute("aria-pressed", button.value === verdict);
  }
}
