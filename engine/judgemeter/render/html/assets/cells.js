// Makes each cell of a confusion matrix a button that lists its items under the matrices.
for (const box of document.querySelectorAll(".cell-items")) {
  const status = box.querySelector("p"), template = box.querySelector("template");
  const counts = box.dataset.counts.split(" ").map(Number);
  const cells = [...box.parentElement.querySelectorAll("figure path:has(title)")];
  const HINT = "Click a cell to list its items.";

  const choose = (cell, place) => {
    const open = cell.getAttribute("aria-pressed") !== "true";
    for (const other of cells) other.setAttribute("aria-pressed", open && other === cell);
    box.querySelector(".listing")?.remove();
    status.textContent = HINT;
    if (!open) return;
    const list = template.content.firstElementChild.cloneNode(true);
    for (const row of list.querySelectorAll("tbody tr")) {
      if (!row.dataset.cells.split(" ").includes(String(place))) row.remove();
    }
    const listed = list.querySelectorAll("tbody tr").length;
    const part = listed < counts[place] ? ` This page lists ${listed} of them.` : "";
    status.textContent = `${cell.getAttribute("aria-label")}.${part}`;
    if (listed) box.append(list);
    box.scrollIntoView({ block: "nearest" });
  };

  cells.forEach((cell, place) => {
    const matrix = cell.closest("figure").querySelector("figcaption").textContent;
    cell.ownerSVGElement.setAttribute("role", "group");
    cell.setAttribute("role", "button");
    cell.setAttribute("tabindex", counts[place] ? 0 : -1);
    cell.setAttribute("aria-pressed", false);
    cell.setAttribute("aria-label", `${matrix}, ${cell.textContent}`);
    cell.addEventListener("click", () => choose(cell, place));
    cell.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(cell, place);
    });
  });
  status.textContent = HINT;
}
