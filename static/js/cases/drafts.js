// In a room or a homework, work on a case that is not handed in waits on this device for its owner's return.
(() => {
  const MOST_DRAFTS = 20;
  const byId = (id) => document.getElementById(id);
  const { owner } = byId("builder").dataset;
  const drafts = () => lab.recall("case-drafts", []);
  const isOwn = (draft) => draft.path === location.pathname && draft.owner === owner;
  function keepDraft(query) {
    const others = drafts().filter((draft) => !isOwn(draft)).slice(-MOST_DRAFTS);
    if (owner) lab.remember("case-drafts", query ? [...others, { path: location.pathname, owner, query }] : others);
  }
  document.addEventListener("lab:address", () => keepDraft(String(lab.address.query())));
  document.addEventListener("lab:drawn", () => document.querySelector("#builder:not([data-unsent])") && keepDraft(null));
  document.addEventListener("lab:handed-in", () => keepDraft(null));
  // A refused answer is shown as it was sent.
  if (!location.search && !byId("refusal").textContent.trim() && drafts().some(isOwn)) location.replace(`?${drafts().find(isOwn).query}`);
  lab.on("click", "#back", (_, event) => {
    if (drafts().some(isOwn) && !confirm("Your changes are not handed in. They are kept on this device. Go back anyway?")) event.preventDefault();
  });
})();
