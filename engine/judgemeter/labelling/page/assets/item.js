// Draws an item. Users' text enters the page as text, or as HTML that was rendered with raw HTML turned off.
const heading = (text) => element("h2", { textContent: text, dir: "auto" });

function plainText(text) {
  const paragraphs = text ? text.split(/\n\r?\n/) : [];
  return element("div", { className: "text" }, ...paragraphs.map((own) => element("p", { dir: "auto" }, own)));
}

function imageView(address, name) {
  const enlarge = () => {
    byId("large").replaceChildren(element("img", { src: address, alt: name }));
    byId("zoom").showModal();
  };
  const image = element("img", { src: address, alt: `${name} (enlarge)` });
  return element("button", { className: "picture", onclick: enlarge }, image);
}

function mediaView({ media, address, text }, name) {
  const view = element("div", { className: `media ${media}` });
  const link = text ? [element("a", { href: address, target: "_blank", rel: "noreferrer" }, text)] : [];
  // Nothing is fetched from the web until the person asks for it.
  const remote = /^https?:/i.test(address);
  if (media === "audio" || media === "video") {
    view.append(element(media, { controls: true, preload: remote ? "none" : "metadata", src: address }));
  }
  // A picture's file name is left out, because it can give away the label or the system that made it.
  view.append(...(media === "image" && !remote ? [imageView(address, name)] : link));
  const missing = "This file cannot be shown. Check that it came with the page, and do not label without it.";
  const onError = () => view.replaceChildren(element("p", { className: "notice warning" }, missing), ...link);
  view.addEventListener("error", onError, { capture: true });
  return view;
}

function blockView(block, name) {
  if (block.blocks) {
    const turn = element("div", { className: "turn" }, element("h3", { dir: "auto" }, block.turn));
    turn.dataset.role = block.role;
    turn.append(...block.blocks.map((inner) => blockView(inner, name)));
    return turn;
  }
  if (block.media) return mediaView(block, name);
  if ("code" in block) return element("pre", { dir: "ltr" }, block.code);
  if (!block.html || byId("plain").checked) return plainText(block.text);
  const view = element("div", { className: "text", innerHTML: block.html });
  for (const code of view.querySelectorAll("pre, code")) code.dir = "ltr";
  return view;
}

const blockViews = ({ name, blocks }) => blocks.map((block) => blockView(block, name));
const fieldView = (field) => element("section", {}, heading(field.name), ...blockViews(field));

function showItem([{ fields }]) {
  const sides = [element("div"), element("div")];
  const pair = element("div", { className: "pair" }, ...sides);
  byId("item").replaceChildren();
  for (const field of fields) {
    if (field.side !== null && !pair.isConnected) byId("item").append(pair);
    (sides[field.side] ?? byId("item")).append(fieldView(field));
  }
}

let shownRubric = null;

function showRubric({ rubric }) {
  if (rubric === shownRubric) return;
  shownRubric = rubric;
  byId("rubric").replaceChildren(...data.rubrics[rubric].flatMap(([name, text]) => [heading(name), plainText(text)]));
}
