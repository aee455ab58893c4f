"use strict";
// Without this script every row is shown, and the controls are not.
for (const box of document.querySelectorAll(".disputes:has(tbody)")) {
  const FIRST = 10, MORE = 50;
  const form = box.querySelector("form"), paging = box.querySelector(".paging");
  const [search, kind] = form.elements, [count, more] = paging.children;
  const rows = [...box.querySelectorAll("tbody tr")].map((node) => ({
    node,
    kinds: node.dataset.kinds.split(" "),
    text: [...node.querySelectorAll(".id, .votes, dd")].map((part) => part.textContent).join(" ").toLowerCase(),
  }));

  let limit = FIRST;
  const show = (most) => {
    const words = search.value.toLowerCase().split(/\s+/);
    let found = 0;
    limit = most;
    for (const row of rows) {
      const fits = (!kind.value || row.kinds.includes(kind.value)) && words.every((word) => row.text.includes(word));
      row.node.hidden = !fits || ++found > limit;
    }
    const matching = found < rows.length ? " that match" : "";
    count.textContent = found ? `Showing ${Math.min(found, limit)} of ${found}${matching}.` : "No item matches.";
    more.hidden = found <= limit;
  };

  form.addEventListener("input", () => show(FIRST));
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => show(limit + MORE));
  form.hidden = paging.hidden = false;
  show(FIRST);
}
