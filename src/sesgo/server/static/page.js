// Whatever comes from a post or from the server enters the page as text nodes only.

const NOT_JUDGED = {
  empty: "There is no text to judge.",
  deleted: "This is the marker of a deleted post.",
  unsupported_language: "The text is in neither English nor Spanish.",
  too_long: "The limits are 100,000 characters for a post and 50 megapixels for an image.",
  unreadable: "The file is damaged, or is not a JPEG, PNG, WebP, GIF, AVIF or BMP image.",
};
const LANGUAGES = { en: "English", es: "Spanish" };

const byId = (id) => document.getElementById(id);
const percent = (share) => (share > 0.99 ? ">99%" : share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);
const readable = (label) => label[0].toUpperCase() + label.slice(1).replaceAll("-", " ");

let pending = new AbortController();
let lockedImage = null; // A meme that was refused for want of the API key.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function announce(kind, verdict, summary, score = "") {
  byId("result").dataset.kind = kind;
  byId("verdict").textContent = verdict;
  byId("summary").textContent = summary;
  byId("score").textContent = score;
  for (const id of ["gauge", "preview", "reading"]) byId(id).hidden = true;
  byId("tasks").replaceChildren();
}

function highlighted({ text, evidence }) {
  const points = Array.from(text); // Offsets count code points, where a string's index counts UTF-16 units.
  const slice = (start, end) => points.slice(start, end).join("");
  const nodes = [];
  let done = 0;
  for (const { start, end, weight } of evidence.toSorted((a, b) => a.start - b.start)) {
    const mark = element("mark", "", slice(start, end));
    mark.style.setProperty("--weight", weight);
    mark.title = `${percent(weight)} of the evidence`;
    nodes.push(slice(done, start), mark);
    done = end;
  }
  return [...nodes, slice(done)];
}

function taskScores(result, task, index) {
  const chosen = [result.labels[task]].flat();
  const rows = Object.entries(result.scores[task])
    .sort((a, b) => b[1] - a[1])
    .map(([label, share]) => {
      const bar = element("div", "track", element("div", "fill"));
      bar.style.setProperty("--share", share);
      const cells = [element("span", "", readable(label)), bar, element("span", "", percent(share))];
      return element("li", chosen.includes(label) ? "chosen" : "", ...cells);
    });
  const title = readable(task) + (result.sexist ? "" : ", if it were sexist");
  const details = element("details", "", element("summary", "", title), element("ul", "", ...rows));
  details.open = result.sexist && index === 0;
  return details;
}

function show(result, image) {
  if (result.status === "ok") {
    const labels = Object.values(result.labels).flat().map(readable);
    const summary = [...labels, LANGUAGES[result.language] ?? result.language].join(" · ");
    const [kind, verdict] = result.sexist ? ["sexist", "Sexist"] : ["clear", "Not sexist"];
    announce(kind, verdict, summary, percent(result.score));
    byId("gauge").style.setProperty("--share", result.score);
    byId("gauge").hidden = false;
    byId("tasks").append(...Object.keys(result.scores).map((task, index) => taskScores(result, task, index)));
  } else {
    announce("unjudged", "Not judged", NOT_JUDGED[result.status]);
  }
  if (image && !["unreadable", "too_long"].includes(result.status)) {
    URL.revokeObjectURL(byId("preview").src);
    byId("preview").src = URL.createObjectURL(image);
    byId("preview").hidden = false;
  }
  byId("reading").hidden = !result.text.trim() || result.status === "too_long";
  byId("reading-title").textContent =
    (image ? "Caption as read" : "Post") + (result.evidence.length ? ", with the evidence marked" : "");
  byId("text").replaceChildren(...highlighted(result));
  byId("text").scrollTop = 0;
  byId("text").querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

async function check(path, type, body, image = null) {
  pending.abort();
  const { signal } = (pending = new AbortController());
  lockedImage = null;
  announce("waiting", image ? "Reading the meme…" : "Checking…", "");
  const headers = { "Content-Type": type };
  if (byId("key").value) headers.Authorization = `Bearer ${asHeader(byId("key").value)}`;
  try {
    const response = await fetch(path, { method: "POST", headers, body, signal });
    const answer = await response.json();
    if (response.ok) {
      show(answer.results[0], image);
    } else if (response.status === 401) {
      announce("unjudged", "Not judged", "This server needs its API key. Enter it and check again.");
      lockedImage = image;
      byId("key-field").hidden = false;
      byId("key").focus();
      return;
    } else {
      announce("unjudged", "Not judged", answer.detail);
    }
  } catch {
    if (signal.aborted) return;
    announce("unjudged", "Not judged", "The server did not answer. Check that it is still running.");
  }
  byId("result").scrollIntoView({ block: "nearest" });
}

// A header cannot hold every character, and no valid key has the others.
const asHeader = (key) => key.trim().replace(/[^!-~]/g, "?");

function checkImage(image) {
  if (image) check("v1/predict/image?explain=true", "application/octet-stream", image, image);
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (lockedImage) checkImage(lockedImage);
  else check("v1/predict", "application/json", JSON.stringify({ texts: [byId("post").value], explain: true }));
});
byId("post").addEventListener("input", () => (lockedImage = null));
byId("post").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
});
byId("choose").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => {
  checkImage(target.files[0]);
  target.value = ""; // So that the same file can be chosen again.
});
document.addEventListener("paste", ({ clipboardData }) => {
  // Office programs copy a picture of the selection beside its text.
  if (!clipboardData.getData("text/plain")) checkImage(clipboardData.files[0]);
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") checkImage(event.dataTransfer.files[0]);
  });
}

const health = await (await fetch("healthz")).json();
byId("meaning").textContent = `Model: ${health.model}. What it calls sexist: ${health.meaning}`;
byId("gauge").style.setProperty("--threshold", health.threshold);
byId("threshold").textContent = `flagged from ${percent(health.threshold)}`;
byId("drop").hidden = !health.images;
