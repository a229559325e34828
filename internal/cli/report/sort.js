// Turns each column heading into a button that sorts by it. A cell with a
// data-value sorts by that number, and ties keep the order of the report.
const collator = new Intl.Collator("en", { numeric: true });

function compare(a, b) {
  if ("value" in a.dataset) return a.dataset.value - b.dataset.value;
  return collator.compare(a.textContent, b.textContent);
}

for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  const rows = [...body.rows];

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    heading.append(button);

    button.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : heading.classList.contains("number");
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const sign = descending ? -1 : 1;
      body.append(...[...rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
    });
  });
}

// A long table shows its first rows until the reader asks for the rest.
for (const box of document.querySelectorAll(".listing .scroll")) {
  const count = box.querySelector("tbody").rows.length;
  if (count <= 12) continue;
  const button = document.createElement("button");
  button.type = "button";
  button.className = "unfold";
  button.textContent = `Show all ${count}`;
  button.addEventListener("click", () => {
    box.classList.remove("folded");
    box.focus({ preventScroll: true });
    button.remove();
  });
  box.classList.add("folded");
  box.append(button);
}
