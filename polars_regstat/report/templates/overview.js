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

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  // Blank cells and untestable fits go last in either direction.
  const ranks = settings.ranks[heading.cellIndex];
  const places = ranks.map((rank) => (rank === null ? ranks.length + 1 : sign * rank));
  order.sort((a, b) => places[a.dataset.entry] - places[b.dataset.entry]);
  list();
}

// By entry: each key's value, alone and after its name, then its status and flags.
const simple = (text) => text.toLowerCase().trim().replace(/\s*=\s*/g, "=");
const { names, values } = settings.keys;
const words = settings.marks.map((marks, entry) =>
  [...names.flatMap((name, at) => [values[at][entry], `${name}=${values[at][entry]}`]), ...marks].map(simple),
);
const known = new Set(words.flat());

function filter() {
  const text = simple(byId("search").value);
  const wanted = known.has(text) ? [text] : text.split(/,?\s+/).filter(Boolean);
  const mark = document.querySelector("#filters [aria-pressed=true]")?.value;
  // A word that is a whole key matches that key alone: 12 does not find 112.
  const has = (own, word) => (known.has(word) ? own.includes(word) : own.some((one) => one.includes(word)));
  matches = (entry) =>
    (!mark || settings.marks[entry].includes(mark)) && wanted.every((word) => has(words[entry], word));
  list();
}

if (table) {
  table.tHead.addEventListener("click", ({ target }) => sortBy(target.closest("th")));
  table.tBodies[0].addEventListener("click", ({ target }) => {
    if (target.hash && target.hash === location.hash) follow();
  });
  byId("search").addEventListener("input", filter);
  byId("filters").addEventListener("click", ({ target }) => {
    if (!target.value) return;
    for (const button of byId("filters").children) {
      button.ariaPressed = button === target && button.ariaPressed !== "true";
    }
    filter();
  });
  byId("more").addEventListener("click", () => {
    listed *= 3;
    list();
  });
  byId("more").hidden = order.length <= listed;
}
