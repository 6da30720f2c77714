// Keeps answers and finished lessons in this browser, and marks them wherever the course is listed.
(() => {
  const list = (value) => (Array.isArray(value) ? value : []);

  function read() {
    const kept = lab.recall("lessons");
    return { answers: { ...kept?.answers }, done: list(kept?.done), mended: list(kept?.mended) };
  }

  function write(progress) {
    lab.remember("lessons", progress);
    show();
  }

  function mark(item, state, words) {
    item.dataset.progress = state;
    item.querySelector("[data-state]").textContent = words;
  }

  function show() {
    const { done } = read();
    document.documentElement.dataset.following = lab.recall("route", "whole");
    for (const path of document.querySelectorAll("[data-path]")) {
      const items = [...path.querySelectorAll("[data-lesson]")];
      const left = items.filter((item) => !done.includes(item.dataset.lesson));
      const finished = items.length - left.length;
      for (const item of items) {
        if (item === left[0]) mark(item, "next", finished ? "Next" : "Start here");
        else if (left.includes(item)) mark(item, "", "");
        else mark(item, "done", "✓ Done");
      }
      const tally = path.querySelector("[data-tally]");
      if (tally) {
        tally.dataset.tally ||= tally.textContent;
        tally.textContent = finished ? `${finished} of ${items.length} lessons done. Your progress stays in this browser.` : tally.dataset.tally;
      }
    }
    const mended = list(lab.recall("challenges"));
    for (const link of document.querySelectorAll("[data-lesson-challenge]")) {
      const isMended = mended.includes(link.dataset.lessonChallenge);
      mark(link, isMended ? "done" : "", isMended ? "✓ Mended" : "");
    }
    for (const button of document.querySelectorAll("[data-forget-progress]")) {
      button.hidden = !Object.keys(read().answers).length && !read().mended.length;
    }
  }

  // The list that a lesson was opened from decides which lesson comes next.
  lab.on("click", "a[data-route], [data-route] a", (link) => lab.remember("route", link.closest("[data-route]").dataset.route));

  lab.on("click", "[data-forget-progress]", () => {
    const before = read(), edits = lab.recall("exercises", {});
    lab.remember("exercises", {});
    write({ answers: {}, done: [], mended: [] });
    lab.notify("Your answers are cleared.", "Undo", () => {
      lab.remember("exercises", edits);
      write(before);
    });
  });

  document.addEventListener("htmx:after:swap", show);
  addEventListener("storage", show);
  addEventListener("pageshow", show);
  show();
  lab.progress = { read, write };
})();
