// The table of all groups: sorting, search, and the counts that filter it.
const table = byId("groups");
let order = table ? [...table.tBodies[0].rows] : [];
let matches = () => true;
let listed = settings.listed;

function list() {
  let count = 0;
  for (const row of order) {
    const wanted = matches(row.dataset.entry);
    const section = sections[row.dataset.entry];
    row.hidden = !wanted || ++count > listed;
    section.hidden = section.open ? !wanted : row.hidden;
  }
  // The hidden rows may lie in any order, and moving thousands is slow.
  table.tBodies[0].append(...order.filter(({ hidden }) => !hidden));
  byId("more").hidden = count <= listed;
  byId("shown").textContent = count < order.length ? `${count} of ${order.length}` : "";
}

function sortBy(heading, sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1) {
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  // Blank cells go last in either direction.
  const ranks = settings.ranks[heading.cellIndex];
  const places = ranks.map((rank) => (rank === null ? ranks.length + 1 : sign * rank));
  order.sort((a, b) => places[a.dataset.entry] - places[b.dataset.entry]);
  list();
  table.parentElement.scrollTop = 0;
}

// By entry: each key's value, alone and after its name, then its status and flags.
const simple = (text) => text.toLowerCase().replace(/[\s=,]+/g, " ").trim();
const { names, values } = settings.keys;
const phrases = settings.marks.map((marks, entry) =>
  [...names.flatMap((name, at) => [values[at][entry], `${name} ${values[at][entry]}`]), ...marks].map(simple),
);
const known = new Set(phrases.flat());

// Splits "analyte 19 run 1" into the longest phrases that are known, or else into words.
function phrasesOf(text) {
  const words = simple(text).split(" ").filter(Boolean);
  const found = [];
  while (words.length) {
    let count = words.length;
    while (count > 1 && !known.has(words.slice(0, count).join(" "))) count--;
    found.push(words.splice(0, count).join(" "));
  }
  return found;
}

const chips = [...(byId("filters")?.children ?? [])];
const pressed = () => chips.filter((chip) => chip.getAttribute("aria-pressed") === "true");

function filter() {
  const wanted = phrasesOf(byId("search").value);
  // A fit has one status, so statuses add to each other; each flag narrows the list further.
  const flags = pressed().filter((chip) => chip.classList.contains("flag"));
  const statuses = pressed().filter((chip) => !flags.includes(chip));
  // A phrase that is a whole key matches that key alone: 12 does not find 112.
  const has = (own, phrase) => (known.has(phrase) ? own.includes(phrase) : own.some((one) => one.includes(phrase)));
  matches = (entry) => {
    const isMarked = ({ value }) => settings.marks[entry].includes(value);
    const hasStatus = !statuses.length || statuses.some(isMarked);
    return hasStatus && flags.every(isMarked) && wanted.every((phrase) => has(phrases[entry], phrase));
  };
  list();
}

// The browser's history keeps the search, the chips and the order, so that Back restores them.
function remember() {
  const heading = table.querySelector("[aria-sort]");
  const sort = heading && [heading.cellIndex, heading.getAttribute("aria-sort") === "ascending" ? 1 : -1];
  history.replaceState({ search: byId("search").value, chips: pressed().map(({ value }) => value), sort }, "");
}

function restore() {
  if (!history.state) return remember();
  const { search, chips: chosen, sort } = history.state;
  byId("search").value = search;
  for (const chip of chips) chip.setAttribute("aria-pressed", chosen.includes(chip.value));
  if (sort) sortBy(table.tHead.rows[0].cells[sort[0]], sort[1]);
  filter();
}

// Every key stays in view while the table scrolls sideways, each beside the one before it.
function pinKeys() {
  const cells = [...table.tHead.rows[0].cells].slice(0, names.length);
  table.style.setProperty("--keys", names.length);
  let left = 0;
  cells.forEach((cell, at) => {
    table.style.setProperty(`--left${at}`, `${left}px`);
    left += cell.getBoundingClientRect().width;
  });
}

if (table) {
  const rules = names.map(
    (_, at) => `#groups tr > :nth-child(${at + 1}) { position: sticky; left: var(--left${at}, 0); z-index: 1; }`,
  );
  document.head.appendChild(document.createElement("style")).textContent = rules.join("\n");
  new ResizeObserver(pinKeys).observe(table);
  table.tHead.addEventListener("click", ({ target }) => {
    sortBy(target.closest("th"));
    remember();
  });
  table.tBodies[0].addEventListener("click", ({ target }) => {
    if (target.hash && target.hash === location.hash) follow();
  });
  byId("search").addEventListener("input", () => {
    filter();
    remember();
  });
  byId("filters").addEventListener("click", ({ target }) => {
    if (!target.value) return;
    target.setAttribute("aria-pressed", !pressed().includes(target));
    filter();
    remember();
  });
  byId("more").addEventListener("click", () => {
    listed *= 3;
    list();
  });
  byId("more").hidden = order.length <= listed;
  addEventListener("popstate", restore);
  restore();
}
