// What a case adds to the builder's controls: the script, the verdict, and handing in.
(() => {
  const TYPING_PAUSE_MS = 300;
  const byId = (id) => document.getElementById(id);
  let typingTimer;

  function keepScript(source, options) {
    clearTimeout(typingTimer);
    lab.builder.changed(source, options);
  }

  // Browsers limit how often an address may change, so not every key changes it.
  lab.on("input", "#source", (source) => {
    source.rows = Math.max(source.rows, source.value.split("\n").length + 1);
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => keepScript(source, { typedIn: source }), TYPING_PAUSE_MS);
  });
  lab.on("change", "#source", (source) => keepScript(source));

  // On a small screen the column's picture lies below the fold. Arrow keys click too, and must not lose their place.
  lab.on("click", ".pick input", (_, event) => event.detail && byId("look").scrollIntoView({ block: "nearest" }));

  // "Nothing" and a fault rule each other out. This runs before the builder reads the ticks.
  document.addEventListener("change", ({ target }) => {
    if (target.name !== "faults" || !target.checked) return;
    const nothing = byId("fault-nothing");
    for (const box of target.form.elements.faults) if ((box === nothing) !== (target === nothing)) box.checked = false;
  }, true);

  // The address may be ahead of the page.
  lab.on("submit", "#builder", (form) => {
    const query = lab.address.query();
    form.elements.recipe.value = query.get("recipe");
    if (byId("code-field") && query.has("code")) byId("code-field").value = query.get("code");
  });
})();
