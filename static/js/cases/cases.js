// What a case adds to the builder's controls: the script, the verdict, and handing in.
(() => {
  const TYPING_PAUSE_MS = 300;
  const MOST_DRAFTS = 20;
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

  // In a room or a homework, work that is not handed in waits on this device for its owner's return.
  const { owner } = byId("builder").dataset;
  const drafts = () => lab.recall("case-drafts", []);
  const isOwn = (draft) => draft.path === location.pathname && draft.owner === owner;
  function keepDraft(query) {
    const others = drafts().filter((draft) => !isOwn(draft)).slice(-MOST_DRAFTS);
    if (owner) lab.remember("case-drafts", query ? [...others, { path: location.pathname, owner, query }] : others);
  }
  document.addEventListener("lab:address", () => keepDraft(String(lab.address.query())));
  document.addEventListener("lab:drawn", () => "unsent" in byId("builder").dataset || keepDraft(null));
  document.addEventListener("lab:handed-in", () => keepDraft(null));
  // A refused answer is shown as it was sent.
  if (!location.search && !byId("refusal").textContent.trim() && drafts().some(isOwn)) location.replace(`?${drafts().find(isOwn).query}`);
  lab.on("click", "#back", (_, event) => {
    if (drafts().some(isOwn) && !confirm("Your changes are not handed in. They are kept on this device. Go back anyway?")) event.preventDefault();
  });

  // The address may be ahead of the page.
  lab.on("submit", "#builder", (form) => {
    const query = lab.address.query();
    form.elements.recipe.value = query.get("recipe");
    if (byId("code-field") && query.has("code")) byId("code-field").value = query.get("code");
  });
})();
