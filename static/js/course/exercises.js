// Code exercises for practice: numbers the editor's lines, and keeps each attempt in this browser.
(() => {
  const attempts = () => lab.recall("exercises", {});
  const formOf = (element) => element.closest("[data-exercise]").querySelector("form");

  function fit(source) {
    source.rows = Math.min(source.value.split("\n").length + 1, 80);
    source.previousElementSibling.textContent = Array.from({ length: source.rows }, (_, at) => at + 1).join("\n");
  }

  function keep(form) {
    const { pathname } = new URL(form.action);
    if (form.elements.source) lab.remember("exercises", { ...attempts(), [pathname]: String(new URLSearchParams(new FormData(form))) });
  }

  lab.on("input", ".editor textarea", (source) => {
    fit(source);
    if (source.closest("[data-exercise]")) keep(source.form);
  });

  let sentFrom = null;
  lab.on("click", "[data-exercise] button", (button) => {
    sentFrom = button.closest("[data-exercise]");
    const { source } = button.form.elements;
    const before = source?.value;
    if (button.name === "again") sentFrom.undo = () => restore(source, before);
  });

  function restore(source, text) {
    source.value = text;
    source.dispatchEvent(new Event("input", { bubbles: true }));
  }

  document.addEventListener("htmx:after:swap", () => {
    if (!sentFrom) return;
    const exercise = sentFrom, form = formOf(exercise);
    sentFrom = null;
    if (exercise.undo) {
      restore(form.elements.source, form.elements.source.defaultValue);
      lab.notify("The code is as it was at the start.", "Bring my edits back", exercise.undo);
      exercise.undo = null;
    }
    keep(form);
    lab.announce(form.querySelector("[data-said]").textContent.trim());
  });

  for (const exercise of document.querySelectorAll("[data-exercise]")) {
    const { action } = formOf(exercise), body = attempts()[new URL(action).pathname];
    if (typeof body !== "string") continue;
    fetch(action, { method: "POST", body: new URLSearchParams(body), headers: { "HX-Request-Type": "partial" } })
      .then((response) => response.ok && response.text())
      .then((text) => text && htmx.swap({ text, target: exercise, sourceElement: exercise, swap: "innerMorph" }), () => {});
  }
})();
