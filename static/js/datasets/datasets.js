// Sends a file as soon as it is dropped or chosen, runs the audit's answers and folds, and asks before a deletion.
(() => {
  const MB = 1024 * 1024;
  const picker = () => document.getElementById("file");

  function send(input) {
    const most = Number(input.dataset.mostBytes);
    if (!input.files.length) return;
    // Code goes on to the code check, which takes the same field.
    if (input.dataset.codeTo && /\.(py|ipynb)$/i.test(input.files[0].name)) {
      input.form.action = input.dataset.codeTo;
      return input.form.submit();
    }
    if (input.files[0].size <= most) return input.form.requestSubmit();
    // Said here, so that nobody waits for a long upload only to have it refused.
    const notice = Object.assign(document.createElement("p"), { className: "notice error", role: "alert" });
    notice.textContent = `The file is larger than the limit of ${most / MB} MB. Keep fewer rows or columns.`;
    document.getElementById("upload-problem").replaceChildren(notice);
    input.value = "";
  }

  lab.on("change", "#file, #test", send);

  // A file that was refused would otherwise be sent again in place of the pasted rows.
  lab.on("input", "#pasted", () => (picker().value = ""));

  // The whole page takes a drop: a near miss would make the browser leave the page to show the file.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!picker() || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.getElementById("drop").classList.toggle("over", type === "dragover");
      if (type !== "drop" || !event.dataTransfer.files.length) return;
      const first = new DataTransfer();
      first.items.add(event.dataTransfer.files[0]);
      picker().files = first.files;
      send(picker());
    });
  }

  // On the way down, so that the other answer is gone before the form is read.
  document.addEventListener("change", ({ target }) => {
    for (const other of target.closest(".answers")?.querySelectorAll("input") ?? []) other.checked &&= other === target;
  }, true);

  document.addEventListener("toggle", ({ target }) => {
    const wanted = document.getElementById("costs-wanted");
    if (target.id !== "costs" || wanted.checked === target.open) return;
    wanted.checked = target.open;
    lab.address.submit(wanted.form);
  }, true);

  // Paper has no folds to open.
  addEventListener("beforeprint", () => {
    const closed = document.querySelectorAll("#result details.prints:not([open])");
    for (const fold of closed) fold.open = true;
    addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
  });

  // Back may bring a page out of the browser's memory, whatever its headers say, and its table may be deleted by now.
  addEventListener("pageshow", (event) => event.persisted && location.reload());

  lab.on("submit", "[data-confirm]", (form, event) => {
    if (!confirm(form.dataset.confirm)) event.preventDefault();
  });
})();
