// Printing: every table of the groups that the search leaves, and the overview in parts that fit.
const PAPER_WIDTH = 118; // characters of a row
const PAPER_PLOTS = 60; // groups up to which those never opened get their charts too
let printing = null; // the sections that were opened for it

function overviewOnPaper() {
  const rows = [table.tHead.rows[0], ...order.filter((row) => matches(row.dataset.entry))];
  const keys = names.length;
  const widths = [...rows[0].cells].map((_, at) =>
    rows.reduce((most, row) => Math.max(most, Math.min(row.cells[at].textContent.length, 28) + 3), 0),
  );
  const width = (from, to) => widths.slice(from, to).reduce((sum, one) => sum + one, 0);
  for (let first = keys, last; first < rows[0].cells.length; first = last) {
    last = first + 2;
    while (last < widths.length && width(0, keys) + width(first, last + 1) <= PAPER_WIDTH) last++;
    if (/% interval$/.test(rows[0].cells[last]?.textContent)) last--; // it stays with its estimate
    const part = byId("paper").appendChild(document.createElement("table"));
    const [head, body] = [part.createTHead(), part.createTBody()];
    for (const row of rows) {
      const cells = [...row.cells].filter((_, at) => at < keys || (first <= at && at < last));
      const copy = (row === rows[0] ? head : body).appendChild(document.createElement("tr"));
      for (const cell of cells) copy.appendChild(cell.cloneNode()).textContent = cell.textContent;
    }
  }
}

async function beforePrinting() {
  if (printing) return;
  const wanted = sections.filter((_, entry) => matches(entry));
  printing = wanted.filter(({ open }) => !open);
  const drawn = wanted.length <= PAPER_PLOTS ? wanted : wanted.filter(({ open }) => open);
  if (table) overviewOnPaper();
  for (const section of printing) Object.assign(section, { open: true, hidden: false });
  if (!packed) return;
  wanted.forEach(fill);
  // Without a pause, these are drawn before the browser lays out its pages.
  for (const section of drawn) for (const task of fill(section).splice(0)) await task();
}

function afterPrinting() {
  for (const section of printing ?? []) section.open = false;
  byId("paper")?.replaceChildren();
  if (printing && table) list();
  printing = null;
}

addEventListener("beforeprint", beforePrinting);
addEventListener("afterprint", afterPrinting);
matchMedia("print").addEventListener("change", ({ matches }) => (matches ? beforePrinting() : afterPrinting()));
