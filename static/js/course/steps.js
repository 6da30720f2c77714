// Shows a long lesson one step at a time. The step is the address's fragment, which may also name anything inside one.
(() => {
  const links = [...document.querySelectorAll("#steps a")];
  const stepOf = (element) => element?.dataset.opens ?? element?.closest("[data-steps]")?.dataset.steps.split(" ")[0];
  const named = () => document.getElementById(location.hash.slice(1));

  // A link that sets a control, and names no step, opens on that control.
  const [control] = document.getElementById("steps").dataset.set.split(" ");
  const first = stepOf(document.getElementById(`${control}-field`)) ?? "1";
  let current = first;

  function show(step = current) {
    current = step;
    for (const part of document.querySelectorAll("[data-steps]")) part.toggleAttribute("data-away", !part.dataset.steps.split(" ").includes(step));
    for (const link of links) link.ariaCurrent = link.dataset.opens === step ? "step" : null;
  }

  function follow() {
    show(location.hash ? stepOf(named()) : first);
    named()?.scrollIntoView();
    // The browser could not give it the focus while it was hidden.
    if (links.includes(named())) named().focus({ preventScroll: true });
  }

  // A control writes a new address, without the fragment.
  document.addEventListener("lab:address", () => {
    if (!location.hash) history.replaceState(history.state, "", `#step-${current}`);
  });
  addEventListener("hashchange", follow);
  addEventListener("popstate", () => show(stepOf(named())));
  follow();
})();
