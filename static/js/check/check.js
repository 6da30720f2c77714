// Checks the code as it is typed, pasted or dropped. Only the parts around the editor are redrawn, so the caret and undo stay.
(() => {
  const PAUSE_MS = 350;
  const PARTS = ["code-problem", "code-summary", "code-head", "marks", "code-findings", "code-cost"];
  const byId = (id) => document.getElementById(id);
  let timer, running;
  document.documentElement.classList.add("scripted");

  function say(text) {
    const notice = Object.assign(document.createElement("p"), { className: "notice error", role: "alert", textContent: text });
    byId("code-problem").replaceChildren(notice);
  }

  async function check(file) {
    clearTimeout(timer);
    running?.abort();
    const { signal } = (running = new AbortController());
    const source = byId("source"), sent = source.value, body = new FormData();
    body.append(file ? "file" : "source", file ?? sent);
    const slow = setTimeout(() => dim(true), 300);
    try {
      const answer = await fetch(byId("code-form").action, { method: "POST", body, signal, headers: { Accept: "text/html" } });
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      if (!page.getElementById("code-form")) return say(page.querySelector("main p")?.textContent ?? "The lab gave no answer. Try again.");
      // A file that is refused leaves the code that was there.
      if (file && !answer.ok) return say(page.getElementById("code-problem").textContent);
      if (file || source.value === sent) draw(page, Boolean(file));
    } catch {
      if (!signal.aborted) say("The lab cannot be reached. Your code is still here: press “Check my code” to try again.");
    } finally {
      clearTimeout(slow);
      if (!signal.aborted) dim(false);
    }
  }

  function dim(on) {
    for (const id of ["code-summary", "marks", "code-findings"]) byId(id).classList.toggle("stale", on);
    byId("checking").ariaBusy = on;
  }

  function draw(page, opened) {
    const source = byId("source"), read = page.getElementById("source");
    for (const id of PARTS) byId(id).replaceChildren(...page.getElementById(id).childNodes);
    byId("sheet").className = page.getElementById("sheet").className;
    // A notebook that was pasted as JSON comes back as its cells.
    if (opened || (source.value.trimStart().startsWith("{") && read.value !== source.value)) source.value = read.value;
    source.rows = read.rows;
    source.scrollTop = 0;
    const first = document.querySelector("#marks .on-leak, #marks .on-shift");
    if (opened) byId("sheet").scrollTop = first ? first.offsetTop - byId("sheet").offsetTop - 80 : 0;
    byId("announcer").textContent = byId("code-summary").textContent;
  }

  function open(file) {
    const most = Number(byId("code-file").dataset.mostBytes);
    if (file.size > most) say(`The file is over the limit of ${most / 2 ** 20} MB. Clear the notebook's outputs.`);
    else check(file);
  }

  lab.on("input", "#source", (source) => {
    source.rows = Math.max(source.rows, source.value.split("\n").length + 1);
    clearTimeout(timer);
    if (source.value.trim()) timer = setTimeout(check, PAUSE_MS);
  });
  lab.on("submit", "#code-form", (_, event) => {
    event.preventDefault();
    check();
  });
  lab.on("change", "#code-file", (input) => {
    if (input.files.length) open(input.files[0]);
    input.value = "";
  });
  lab.on("change", "#measure-file", (input) => input.files.length && input.form.submit());

  // The whole page takes a drop: a near miss would make the browser leave the page to show the file.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files") || event.target.id === "measure-file") return;
      event.preventDefault();
      byId("code-form").classList.toggle("over", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) open(event.dataTransfer.files[0]);
    });
  }
})();
