"use strict";
// Without this script every row is shown, and the controls are not.
document.querySelectorAll(".disputes:has(form)").forEach((box, place) => {
  const FIRST = 10, MORE = 50;
  const form = box.querySelector("form"), paging = box.querySelector(".paging");
  const [count, more] = paging.children;
  const rows = [...box.querySelectorAll("tbody tr")].map((node) => ({
    node,
    kinds: node.dataset.kinds.split(" "),
    errors: node.dataset.errors.split(" "),
    text: [...node.querySelectorAll(".id, .votes, dd")].map((part) => part.textContent).join(" ").toLowerCase(),
  }));
  const chosen = () => Object.fromEntries(new FormData(form));

  let limit = FIRST;
  const show = (most) => {
    const { words, kind, error, stratum } = chosen(), wanted = words.toLowerCase().split(/\s+/);
    let found = 0;
    limit = most;
    for (const row of rows) {
      const fits = row.kinds.some((own, i) => (!kind || own === kind) && (!error || row.errors[i] === error))
        && (!stratum || row.node.dataset.stratum === stratum)
        && wanted.every((word) => row.text.includes(word));
      row.node.hidden = !fits || ++found > limit;
    }
    const matching = found < rows.length ? " that match" : "";
    count.textContent = found ? `Showing ${Math.min(found, limit)} of ${found}${matching}.` : "No item matches.";
    more.hidden = found <= limit;
  };

  // A browser refills a form after Back without an event, so the history holds the filter instead.
  const remember = () => history.replaceState({ ...history.state, [place]: { values: chosen(), limit } }, "");
  const restore = () => {
    const kept = history.state?.[place];
    if (kept) for (const control of form.elements) control.value = kept.values[control.name] ?? "";
    show(kept?.limit ?? limit);
  };

  form.addEventListener("input", () => { show(FIRST); remember(); });
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => { show(limit + MORE); remember(); });
  addEventListener("pageshow", restore);
  addEventListener("popstate", restore);
  form.hidden = paging.hidden = false;
  restore();
});
