// Sorting, filtering and the choice of a baseline. The page is complete without them.
"use strict";

const SCALES = { s: 1, ms: 1e-3, us: 1e-6, ns: 1e-9, ps: 1e-12, kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12 };
const ROWS_WORTH_A_FILTER = 8;
const WIDEST_SPAN = 20; // As TL_WIDEST_SPAN.
const CAUTIONS = ["handicapped", "too many threads", "machine busy", "throttled"];
const collator = new Intl.Collator(undefined, { numeric: true });

// A row, with the remarks that follow it.
function groupsOf(table) {
  const groups = [];
  for (const row of table.tBodies[0].rows) {
    if (row.classList.contains("follows") && groups.length) groups.at(-1).push(row);
    else groups.push([row]);
  }
  return groups;
}

function textOf(cell) {
  return (cell?.querySelector("summary") ?? cell)?.textContent.trim() ?? "";
}

function numberIn(text) {
  const found = /^[<[]?([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)(?:(x|%)| ([mnpu]?s|[kMGT]B)\b|(?=[ ,]|$))/.exec(text);
  if (!found) return NaN;
  const size = found[2] === "x" && / (slower|faster|higher|lower)$/.test(text) ? 100 * found[1] - 100 : found[1];
  return size * (SCALES[found[3]] ?? 1) * (/ (faster|lower)$/.test(text) ? -1 : 1);
}

// A cell with a line for each back end goes by the highest of their ratios.
function keyOf(cell) {
  const ratios = [...(cell?.querySelectorAll(".ratio") ?? [])].map((ratio) => parseFloat(ratio.textContent)).filter(isFinite);
  return ratios.length ? String(Math.max(...ratios)) : textOf(cell);
}

// Numbers come before words, and empty cells last, whichever way the sort goes.
function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = groupsOf(table).map((rows) => {
    const text = keyOf(rows[0].cells[heading.cellIndex]), number = numberIn(text);
    return { rows, text, number, kind: !text ? 2 : isNaN(number) ? 1 : 0 };
  });
  keyed.sort((a, b) => a.kind - b.kind || sign * (a.kind ? collator.compare(a.text, b.text) : a.number - b.number));
  for (const { rows } of keyed) table.tBodies[0].append(...rows);
  table.classList.add("rearranged");
}

function filterBy(table, query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const rows of groupsOf(table)) {
    const text = [...rows[0].cells].map(textOf).join(" ").toLowerCase();
    for (const row of rows) row.hidden = !words.every((word) => text.includes(word));
  }
  table.classList.add("rearranged");
}

function equip(table) {
  for (const heading of table.tHead.rows[0].cells) {
    if (!heading.textContent) continue;
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.onclick = () => sortBy(table, heading);
  }
  if (table.tBodies[0].rows.length < ROWS_WORTH_A_FILTER) return;
  const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows" });
  input.oninput = () => filterBy(table, input.value);
  table.parentNode.before(input);
}

// These do as tl_format_number, tl_ratio, tl_typical_speed_of and tl_format_cautions.
function spell(value) {
  if (value < 0.001 || value >= 99999.5) return value.toExponential(1).replace(/(e[-+])(\d)$/, (_, sign, digit) => `${sign}0${digit}`);
  let decimals = 0;
  while (value * 10 ** decimals < 99.95) decimals++;
  return value.toFixed(decimals);
}

function ratioOf([top, topLow, topHigh], [bottom, bottomLow, bottomHigh]) {
  const reach = (a, b) => Math.exp(Math.hypot(Math.log(a), Math.log(b))), ratio = top / bottom;
  return [ratio, ratio / reach(top / topLow, bottomHigh / bottom), ratio * reach(topHigh / top, bottom / bottomLow)];
}

function medianOf(ratios) {
  return [0, 1, 2].map((i) => {
    const sorted = ratios.map((ratio) => ratio[i]).filter(isFinite).sort((a, b) => a - b);
    return Math.sqrt(sorted[(sorted.length - 1) >> 1] * sorted[sorted.length >> 1]);
  });
}

function cautionsOf(own, ofBaseline) {
  const among = (texts) => CAUTIONS.filter((words) => texts.some((text) => text.includes(words)));
  const first = among(own), further = among(ofBaseline).filter((words) => words === CAUTIONS[0] || !first.includes(words));
  return [first.join(", "), further.length ? `baseline ${further.join(", ")}` : ""].filter(Boolean).join("; ");
}

function show(line, [ratio, low, high], cautions) {
  const bounds = () => (high > WIDEST_SPAN * low ? "too few rounds" : `[${spell(low)}, ${spell(high)}]`);
  line.querySelector(".ratio").textContent = isNaN(ratio) ? "" : `${spell(ratio)}x`;
  line.querySelector(".bounds").textContent = low < high ? bounds() : "";
  line.querySelector(".caution").textContent = cautions;
}

function rebase(table, baseline) {
  const lineOf = (row, backend) => row.querySelector(`[data-backend="${backend}"][data-seconds]`);
  const secondsIn = (line) => line.dataset.seconds.split(" ").map(Number);
  for (const median of table.querySelectorAll(".median [data-backend]")) {
    const ratios = [], ownCautions = [], baseCautions = [];
    for (const row of table.tBodies[0].rows) {
      const own = lineOf(row, median.dataset.backend), base = lineOf(row, baseline);
      if (!own) continue;
      const ofBaseline = base && base !== own ? [base.dataset.cautions] : [];
      if (base) {
        ratios.push(own === base ? [1, 1, 1] : ratioOf(secondsIn(base), secondsIn(own)));
        ownCautions.push(own.dataset.cautions);
        baseCautions.push(...ofBaseline);
      }
      show(own, base ? ratios.at(-1) : [], cautionsOf([own.dataset.cautions], ofBaseline));
    }
    show(median, medianOf(ratios), cautionsOf(ownCautions, baseCautions));
    median.querySelector(".time").textContent = `${ratios.length} case${ratios.length === 1 ? "" : "s"}`;
  }
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let at = target; at; at = at.parentElement) if (at.localName === "details") at.open = true;
  target?.scrollIntoView();
}

document.querySelectorAll("table:not(.facts table)").forEach(equip);
for (const matrix of document.querySelectorAll(".matrix")) {
  const choice = matrix.querySelector("select");
  choice.disabled = false;
  choice.onchange = () => rebase(matrix.querySelector("table"), choice.selectedIndex);
}
addEventListener("hashchange", reveal);
reveal();
