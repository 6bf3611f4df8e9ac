(() => {
  const data = (id) => JSON.parse(document.getElementById(id).textContent);
  const table = document.getElementById("groups");
  const rows = [...table.tBodies[0].rows];
  const section = (entry) => document.getElementById("g" + entry);

  const ranks = data("ranks");
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      // Blank cells go last in either direction.
      const place = ranks[column].map((rank) => (rank === null ? rows.length + 1 : sign * rank));
      const sorted = document.createDocumentFragment();
      for (const entry of [...rows.keys()].sort((a, b) => place[a] - place[b])) {
        sorted.append(rows[entry]);
      }
      table.tBodies[0].append(sorted);
    }),
  );

  const words = rows.map((row, entry) =>
    [section(entry).querySelector("b"), ...row.querySelectorAll(".t")]
      .map((cell) => cell.textContent)
      .join(" ")
      .toLowerCase(),
  );
  document.getElementById("search").addEventListener("input", (event) => {
    const wanted = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
    rows.forEach((row, entry) => {
      row.hidden = section(entry).hidden = !wanted.every((word) => words[entry].includes(word));
    });
    const shown = rows.filter((row) => !row.hidden).length;
    document.getElementById("shown").textContent = wanted.length ? `${shown} of ${rows.length}` : "";
  });

  table.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (link) document.querySelector(link.hash).open = true;
  });

  const charts = data("charts");
  const draw = (element, spec) => vegaEmbed(element, spec, { actions: false, renderer: "svg" });
  (async () => {
    await draw("#r2", charts.r2);
    for (const element of document.querySelectorAll(".plots")) {
      await draw(element, { ...charts.group, datasets: { points: charts.points[element.dataset.entry] } });
      await new Promise((resume) => setTimeout(resume)); // keep the page responsive
    }
    document.body.dataset.drawn = "true";
  })();
})();
