// A lesson's page: remembers answers, and lets marks in a chart be dragged.
(() => {
  const questions = () => [...document.querySelectorAll("[data-question]")];
  const words = (element) => element?.textContent.replace(/\s+/g, " ").trim();

  // A wrong prediction counts: guessing first is the point.
  function isSettled(task, { answers, mended }) {
    const { question: id, kind, answer, exercise } = task.dataset;
    if (exercise) return mended.includes(exercise);
    return kind === "prediction" ? id in answers : answers[id] === Number(answer);
  }

  const openTasks = (progress) => [...document.querySelectorAll("[data-question], [data-exercise]")].filter((task) => !isSettled(task, progress));

  function showAnswers() {
    const standing = document.querySelector("[data-standing]");
    if (!standing) return;
    const progress = lab.progress.read();
    for (const question of questions()) {
      for (const radio of question.querySelectorAll("input")) {
        radio.checked = progress.answers[question.dataset.question] === Number(radio.value);
      }
    }
    for (const badge of document.querySelectorAll("[data-mended-badge]")) badge.hidden = !progress.mended.includes(badge.dataset.mendedBadge);
    // A lesson stays done when it gains a question.
    const open = openTasks(progress), isDone = !open.length || progress.done.includes(document.getElementById("lesson").dataset.slug);
    standing.classList.toggle("good", isDone);
    if (!open.length) {
      standing.textContent = "✓ Lesson done.";
      return;
    }
    const noun = open.some((task) => task.dataset.exercise) ? "task" : "question";
    const link = Object.assign(document.createElement("a"), { href: `#${open[0].id}` });
    link.textContent = open.length === 1 ? `One ${noun}` : `${open.length} ${noun}s`;
    standing.replaceChildren(isDone ? "✓ Lesson done. " : "", link, isDone ? " still to try." : " left to finish this lesson.");
  }

  // Returns whether this finished the lesson.
  function record(progress) {
    const { slug } = document.getElementById("lesson").dataset;
    const finished = !progress.done.includes(slug) && !openTasks(progress).length;
    lab.progress.write(finished ? { ...progress, done: [...progress.done, slug] } : progress);
    showAnswers();
    return finished;
  }

  lab.on("change", "[data-question] input", (radio) => {
    const question = radio.closest("[data-question]"), progress = lab.progress.read();
    progress.answers[question.dataset.question] = Number(radio.value);
    const explanation = radio.closest(".option").querySelector(".explanation") ?? question.querySelector(".explanation");
    const finished = record(progress);
    lab.announce(words(explanation) + (finished ? " Lesson done." : ""));
  });

  function recordMends() {
    const progress = lab.progress.read();
    const passed = [...document.querySelectorAll("[data-exercise]:has([data-done])")].map((one) => one.dataset.exercise);
    const fresh = passed.filter((id) => !progress.mended.includes(id));
    if (fresh.length) record({ ...progress, mended: [...progress.mended, ...fresh] });
  }

  // A mark with the id drag-NAME sets the control NAME. The axis is read once, since the answer may change it.
  let drag = null;

  function showDrag() {
    const handle = document.getElementById(`drag-${drag.input.name}`);
    drag.input.value = drag.value;
    handle.setAttribute("cx", `${(100 * (drag.value - drag.low)) / (drag.high - drag.low)}%`);
    handle.classList.add("held");
  }

  function moveTo(clientX) {
    const { box, low, high, grain, least, most } = drag;
    const share = Math.min(Math.max((clientX - box.left) / box.width, 0), 1);
    const snapped = Number((Math.round((low + share * (high - low)) / grain) * grain).toPrecision(12));
    const value = Math.min(Math.max(snapped, least), most);
    if (value === drag.value) return;
    drag.value = value;
    showDrag();
    lab.slide(drag.input.form);
  }

  // A mark is too small for a finger, so a press anywhere in the chart takes the nearest.
  lab.on("pointerdown", "[data-drag] .area", (area, event) => {
    if (event.button) return;
    const distance = (handle) => {
      const box = handle.getBoundingClientRect();
      return Math.hypot(box.x + box.width / 2 - event.clientX, box.y + box.height / 2 - event.clientY);
    };
    const handle = [...area.querySelectorAll(".handle")].reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const input = area.closest("form").elements[handle.id.replace("drag-", "")];
    const limits = Object.entries(area.closest("[data-drag]").dataset).map(([name, value]) => [name, Number(value)]);
    drag = { ...Object.fromEntries(limits), box: area.getBoundingClientRect(), input, value: Number(input.value), before: input.value };
    changedBench = area.closest(".bench").id;
    area.setPointerCapture(event.pointerId);
  });

  document.addEventListener("pointermove", (event) => drag && moveTo(event.clientX));

  function release(value) {
    const { input } = drag;
    drag = null;
    input.value = value;
    lab.change(input);
  }

  document.addEventListener("pointerup", (event) => {
    if (!drag) return;
    moveTo(event.clientX);
    release(drag.value);
  });

  // The browser cancels a touch that turns out to be a scroll.
  document.addEventListener("pointercancel", () => {
    if (drag && drag.value !== Number(drag.before)) release(drag.before);
    drag = null;
  });

  // A click on a cell sets the two controls that name its row and its column.
  lab.on("click", "[data-cell-sets] td[class]", (cell) => {
    const form = cell.closest("form");
    const [down, across] = cell.closest("[data-cell-sets]").dataset.cellSets.split(" ").map((name) => form.elements[name]);
    const rows = [...cell.closest("table").querySelectorAll("tr:has(th[scope=row])")];
    down.selectedIndex = rows.indexOf(cell.parentElement);
    across.selectedIndex = cell.cellIndex - 1;
    lab.change(down);
  });

  // A page has several results, and only the one whose control was changed is read out.
  let changedBench = null;
  lab.on("change", ".bench", (bench) => (changedBench = bench.id));
  lab.on("click", "[data-exercise]", () => (changedBench = null));

  document.addEventListener("htmx:after:swap", () => {
    recordMends();
    showAnswers();
    if (drag) showDrag();
    else if (changedBench) lab.announce(words(document.querySelector(`#${changedBench} .outcome:not(.stale) .headline`)) ?? "");
  });
  addEventListener("pageshow", showAnswers);
  addEventListener("storage", showAnswers);
  showAnswers();
})();
