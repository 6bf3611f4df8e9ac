// The groups' sections: filled and drawn when they are opened, and found by their links.
const byId = (id) => document.getElementById(id);
const settings = JSON.parse(byId("settings").textContent);
const sections = [];
for (const section of document.querySelectorAll("details")) sections[section.dataset.entry] = section;

const rowsOf = (columns) =>
  Object.values(columns)[0].map((_, at) =>
    Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[at]])),
  );
// Charts are shared between responses and between estimates, so their titles have gaps for names.
const filledIn = (spec, names) =>
  JSON.parse(JSON.stringify(spec), (_, value) =>
    typeof value === "string" ? value.replace(/⟦\w+⟧/g, (gap) => names[gap] ?? gap) : value,
  );
const draw = (element, spec, columns, names) =>
  vegaEmbed(element, columns ? { ...filledIn(spec, names), datasets: { rows: rowsOf(columns) } } : spec, {
    actions: false,
    renderer: "svg",
  });
const pause = () => new Promise((resume) => setTimeout(resume, 40));

// A line for each section: its HTML, unless the page has that already, and its charts' tables.
let packed;
const loaded = new Promise((resume) => addEventListener("DOMContentLoaded", resume)).then(pause);
const unpacked = (async () => {
  await loaded;
  const text = atob(byId("packed").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  packed = (await new Response(stream).text()).split("\n");
})();

const undrawn = new Map(); // by section, the charts that are still to be drawn
function fill(section) {
  if (undrawn.has(section)) return undrawn.get(section);
  const [body, tables] = JSON.parse(packed[section.dataset.entry]);
  if (body) section.insertAdjacentHTML("beforeend", body);
  const charts = settings.charts.group.filter(
    ({ table, title }) => tables[table] && (title !== "Normal Q-Q" || tables[table].quantile.some(Number.isFinite)),
  );
  const tasks = charts.map(({ table, title, spec }) => () => {
    const figure = section.querySelector(".plots").appendChild(document.createElement("figure"));
    figure.appendChild(document.createElement("h3")).textContent = title;
    const chart = figure.appendChild(document.createElement("div"));
    chart.className = "chart";
    const { responses } = settings.charts;
    return draw(chart, spec, tables[table], responses[section.dataset.entry % responses.length]);
  });
  undrawn.set(section, tasks);
  return tasks;
}

async function show(section) {
  await unpacked;
  const tasks = fill(section);
  while (tasks.length) {
    await tasks.shift()();
    await pause(); // clicks are answered between charts
  }
}
document.addEventListener("toggle", ({ target }) => target.open && !printing && show(target), true);

// The address names the group that the reader last opened, so that it can be sent on.
document.addEventListener("click", ({ target }) => {
  const section = target.closest("summary")?.parentElement;
  if (!section) return;
  if (!section.open) history.replaceState(history.state, "", `#${section.id}`);
  else if (location.hash === `#${section.id}`) history.replaceState(history.state, "", "#");
});

function decoded(link) {
  try {
    return decodeURIComponent(link);
  } catch {
    return link;
  }
}

async function follow() {
  const link = location.hash.slice(1);
  const section =
    sections.find(({ id }) => id === link) ?? sections.find(({ id }) => decoded(id) === decoded(link));
  if (!section) return;
  section.hidden = false;
  section.open = true;
  section.scrollIntoView();
  await show(section);
  await started; // charts above it have taken their room
  if (location.hash.slice(1) === link && !moved) section.scrollIntoView();
}
let moved = false; // whether the reader has gone on since following a link
for (const kind of ["wheel", "touchmove", "keydown", "mousedown"]) {
  addEventListener(kind, () => (moved = true), { passive: true });
}
addEventListener("hashchange", () => {
  moved = false;
  follow();
});

const choice = byId("coefficient");
function drawAcross() {
  const { title, rows } = settings.charts.estimates[choice.selectedIndex];
  return draw("#across", settings.charts.across, rows, { "⟦estimate⟧": title });
}
choice?.addEventListener("change", () => loaded.then(drawAcross));

const started = (async () => {
  await loaded;
  if (choice) await drawAcross();
  await pause();
  if (byId("r2")) await draw("#r2", settings.charts.r2);
  await Promise.all([unpacked, ...sections.filter(({ open }) => open).map(show)]);
  document.body.dataset.drawn = "true";
})();
follow();
