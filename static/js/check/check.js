// Checks the code as it is typed, pasted or dropped. Only the parts around the editor are redrawn, so the caret and undo stay.
(() => {
  const PAUSE_MS = 350;
  const MOST_UNDOS = 20;
  const PARTS = ["code-problem", "code-summary", "code-head", "marks", "code-findings", "code-cost"];
  const STORED = `leaklab.check${location.search}`;
  const byId = (id) => document.getElementById(id);
  const source = byId("source");
  let timer, running, copies, isKept = true;
  // What was typed for the findings on the page, and the text that their edits fit.
  let checked = { typed: source.defaultValue, text: source.defaultValue };
  let work = { files: null, undos: [] };
  document.documentElement.classList.add("scripted");

  function say(text) {
    const notice = Object.assign(document.createElement("p"), { className: "notice error", role: "alert", textContent: text });
    byId("code-problem").replaceChildren(notice);
    notice.scrollIntoView({ block: "nearest" });
  }

  function keep() {
    byId("code-undo").hidden = work.undos.at(-1)?.after !== source.value;
    byId("code-download").hidden = !source.value.trim();
    // Where there is little room, the text goes before its history.
    isKept = [work.undos, []].some((undos) => {
      try {
        sessionStorage.setItem(STORED, JSON.stringify({ ...work, undos, text: source.value }));
        return true;
      } catch {
        return false;
      }
    });
  }

  function restore() {
    const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
    try {
      const stored = JSON.parse(sessionStorage.getItem(STORED));
      if (!stored?.text.trim() || (source.defaultValue && !isReturn)) return;
      work = stored;
      show(stored.text);
    } catch {}
  }

  function show(text) {
    source.value = text;
    keep();
    return check();
  }

  function formOf(text, files) {
    const body = new FormData();
    if (text !== null) body.append("source", text);
    for (const [name, content] of files ?? []) body.append("file", new Blob([content]), name);
    return body;
  }

  const post = (address, body, signal) => fetch(address, { method: "POST", body, signal, headers: { Accept: "text/html" } });
  const pageOf = async (answer) => new DOMParser().parseFromString(await answer.text(), "text/html");
  const refusal = (page) => page.querySelector("#code-problem p, main p:not(.intro p)")?.textContent ?? "The lab gave no answer. Try again.";

  async function check(files) {
    clearTimeout(timer);
    running?.abort();
    const { signal } = (running = new AbortController());
    const sent = source.value, slow = setTimeout(() => dim(true), 300);
    try {
      const answer = await post(byId("code-form").action, formOf(files ? null : sent, files), signal);
      const page = await pageOf(answer);
      // A file that is refused leaves the code that was there.
      if (!page.getElementById("code-form") || (files && !answer.ok)) return say(refusal(page));
      // A notebook that was pasted as JSON comes back as its cells, as a file does.
      if (!files && answer.ok && /^\s*\{\s*"/.test(sent) && source.value === sent) files = [["notebook.ipynb", sent]];
      if (files) take(files, page.getElementById("source").value);
      if (files || source.value === sent) draw(page, Boolean(files));
    } catch {
      if (!signal.aborted) say("The lab cannot be reached. Your code is still here: press “Check my code” to try again.");
    } finally {
      clearTimeout(slow);
      if (!signal.aborted) dim(false);
    }
  }

  function take(files, text) {
    lab.codeFiles.forget(work.files);
    [work, copies, source.value] = [{ files: Date.now(), undos: [] }, files, text];
    lab.codeFiles.keep(work.files, files);
    keep();
  }

  function dim(on) {
    for (const id of ["code-summary", "marks", "code-findings"]) byId(id).classList.toggle("stale", on);
    byId("checking").ariaBusy = on;
  }

  function draw(page, opened) {
    const read = page.getElementById("source");
    checked = { typed: source.value, text: read.value };
    for (const id of PARTS) byId(id).replaceChildren(...page.getElementById(id).childNodes);
    byId("sheet").className = page.getElementById("sheet").className;
    source.rows = read.rows;
    source.scrollTop = 0;
    const first = document.querySelector("#marks .on-leak, #marks .on-shift");
    if (opened) byId("sheet").scrollTop = first ? first.offsetTop - byId("sheet").offsetTop - 80 : 0;
    byId("announcer").textContent = byId("code-summary").textContent;
  }

  async function open(found) {
    const most = Number(byId("code-file").dataset.mostBytes);
    try {
      const files = await found;
      if (!files.length) say("There is no script (.py) or notebook (.ipynb) among these files.");
      else if (files.reduce((sum, { size }) => sum + size, 0) > most) say(`That is over the limit of ${most / 2 ** 20} MB. Leave out data, and clear notebooks' outputs.`);
      else check(await lab.codeFiles.copied(files));
    } catch {
      say("The browser could not read that. Try it as a zip.");
    }
  }

  async function apply(button) {
    if (source.value !== checked.typed) return check();
    const lines = checked.text.split("\n"), edits = JSON.parse(button.dataset.mend);
    for (const [row, removed, added] of edits.reverse()) lines.splice(row, removed, ...added);
    work.undos = [...work.undos, { before: source.value, after: lines.join("\n") }].slice(-MOST_UNDOS);
    await show(lines.join("\n"));
    // The button has gone with its finding.
    byId("code-undo").focus({ preventScroll: true });
    lab.notify("The mend is in your code.", "Undo", undo, 8);
  }

  function undo() {
    lab.dismiss();
    if (work.undos.at(-1)?.after !== source.value) return;
    show(work.undos.pop().before);
    if (byId("code-undo").hidden) byId("code-check").focus({ preventScroll: true });
  }

  async function download(button) {
    copies ??= work.files ? await lab.codeFiles.kept(work.files) : [];
    if (!copies) {
      [work.files, copies] = [null, []];
      return say("This browser no longer has the files that you opened. Press “Download” again to get the code alone, without text cells or data.");
    }
    try {
      const answer = await post(button.formAction, formOf(source.value, copies));
      if (!answer.ok) return say(refusal(await pageOf(answer)));
      const name = decodeURIComponent(answer.headers.get("Content-Disposition").split("''")[1]);
      const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await answer.blob()), download: name });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    } catch {
      say("The lab cannot be reached. Your code is still here: press “Download” to try again.");
    }
  }

  lab.on("input", "#source", () => {
    source.rows = Math.max(source.rows, source.value.split("\n").length + 1);
    clearTimeout(timer);
    if (source.value.trim()) timer = setTimeout(check, PAUSE_MS);
    keep();
  });
  lab.on("submit", "#code-form", (_, event) => {
    event.preventDefault();
    if (event.submitter?.id === "code-download") download(event.submitter);
    else check();
  });
  lab.on("change", "#code-file", (input) => {
    if (input.files.length) open(lab.codeFiles.toSend([...input.files]));
    input.value = "";
  });
  lab.on("click", "[data-mend]", apply);
  lab.on("click", "#code-undo", undo);
  lab.on("change", "#measure-file", (input) => input.files.length && input.form.submit());
  addEventListener("beforeunload", (event) => isKept || event.preventDefault());

  // The whole page takes a drop: a near miss would make the browser leave the page to show the file.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files") || event.target.id === "measure-file") return;
      event.preventDefault();
      byId("code-form").classList.toggle("over", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) open(lab.codeFiles.dropped(event.dataTransfer));
    });
  }
  restore();
})();
