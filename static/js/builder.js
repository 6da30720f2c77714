// Every way of moving blocks (drag, tap, keys) changes the list on the page, and then asks the server to run it.
(() => {
  const PEEK_PIXELS = 50;
  const NOTICE_SECONDS = 5;
  const form = () => document.getElementById("builder");
  const steps = () => document.getElementById("steps");
  const address = () => location.pathname + location.search;
  const earlier = [];
  let resultPrefix = "";
  let addedOutOfSight = false;

  function load(url, options = {}) {
    return htmx.ajax("GET", url, { source: form(), target: "#main", swap: "innerMorph", ...options });
  }

  // The address changes before the answer comes, so a slow or cancelled run loses no edit.
  function go(url) {
    if (url !== address()) {
      earlier.push(address());
      if (!history.state?.htmx) history.replaceState({ htmx: true }, "");
      history.pushState({ htmx: true }, "", url);
    }
    showUndo();
    load(url);
  }

  function run() {
    [...steps().children].forEach((item, index) => (item.id = `step-${index}`));
    const query = new URLSearchParams({ recipe: JSON.stringify(lab.readRecipe(form())) });
    if (form().dataset.challenge) query.set("challenge", form().dataset.challenge);
    for (const [name, value] of new FormData(form())) if (value) query.set(name, value);
    const next = new URL(`${location.pathname}?${query}`, location.href);
    go(next.pathname + next.search);
  }

  function undo() {
    if (!earlier.length) return lab.announce("Nothing to undo.");
    history.pushState({ htmx: true }, "", earlier.pop());
    say("Undone.");
    load(address());
  }

  function showUndo() {
    document.getElementById("undo").setAttribute("aria-disabled", String(!earlier.length));
  }

  // The result is announced too when it comes, and would otherwise talk over the move.
  function say(text) {
    resultPrefix = text;
    lab.announce(text);
  }

  function report(item, verb) {
    const place = [...steps().children].indexOf(item) + 1;
    const above = item.previousElementSibling;
    say(`${item.dataset.title} ${verb} step ${place} of ${steps().children.length}, ${above ? `below ${above.dataset.title}` : "at the top"}.`);
    run();
  }

  function newStep({ dataset }) {
    const item = Object.assign(document.createElement("li"), { className: `step ${dataset.kind}`, textContent: dataset.title });
    Object.assign(item.dataset, { block: dataset.block, kind: dataset.kind, title: dataset.title });
    return item;
  }

  // A tapped block goes where it usually belongs. A pipeline has one model, so a new one takes the old one's place.
  function add(source, dropped = false) {
    const item = newStep(source);
    const [model, split] = ["[data-kind=model]", "[data-block=split]"].map((kind) => steps().querySelector(`.step${kind}`));
    if (dropped) source.replaceWith(item);
    else if (item.dataset.block === "split") steps().prepend(item);
    else if (item.dataset.kind === "boundary") steps().insertBefore(item, split ? split.nextSibling : steps().firstChild);
    else steps().insertBefore(item, model);
    const replaces = item.dataset.kind === "model" && model;
    if (replaces) model.remove();
    if (replaces && model.dataset.block !== item.dataset.block) stopSearching(model.dataset.block);
    const { top, bottom } = item.getBoundingClientRect();
    addedOutOfSight = top < PEEK_PIXELS || bottom > innerHeight;
    report(item, replaces ? `replaces ${model.dataset.title} as` : "added as");
  }

  function stopSearching(block) {
    for (const setting of steps().querySelectorAll("[data-grid-line] select")) {
      if (setting.value.startsWith(`${block}.`)) setting.value = "";
    }
  }

  function move(item, by) {
    const neighbour = by < 0 ? item.previousElementSibling : item.nextElementSibling;
    if (!neighbour) return lab.announce(`${item.dataset.title} is already ${by < 0 ? "first" : "last"}.`);
    // The neighbour moves, so that this block keeps the focus.
    if (by < 0) item.after(neighbour);
    else item.before(neighbour);
    item.scrollIntoView({ block: "nearest" });
    report(item, "moved to");
  }

  function remove(item) {
    const next = (item.nextElementSibling ?? item.previousElementSibling)?.querySelector("[data-grip]");
    (next ?? document.getElementById("undo")).focus({ preventScroll: true });
    item.remove();
    say(`${item.dataset.title} removed.`);
    run();
  }

  function enableDragging() {
    // An answer that arrived in mid-drag would rebuild the list under the pointer.
    const onStart = () => htmx.trigger(form(), "htmx:abort");
    const shared = { animation: 150, forceFallback: true, fallbackOnBody: true, fallbackTolerance: 4, onStart };
    if (!Sortable.get(steps())) {
      Sortable.create(steps(), {
        ...shared,
        group: "blocks",
        handle: ".grip, .step-title",
        removeOnSpill: true,
        onEnd({ item }) {
          if (item.isConnected) return report(item, "moved to");
          say(`${item.dataset.title} removed.`);
          run();
        },
      });
    }
    for (const list of document.querySelectorAll(".palette ul")) {
      if (Sortable.get(list)) continue;
      Sortable.create(list, {
        ...shared,
        group: { name: "blocks", pull: "clone", put: false },
        sort: false,
        delay: 180,
        delayOnTouchOnly: true,
        onEnd: ({ item, to }) => (to === steps() ? add(item, true) : run()),
      });
    }
  }

  function refresh() {
    enableDragging();
    showUndo();
    if (form().dataset.pending !== undefined) return waitForResult();
    const result = document.querySelector("[data-announce]").textContent.replace(/\s+/g, " ").trim();
    if (resultPrefix) lab.announce(`${resultPrefix} ${result}`);
    if (addedOutOfSight) lab.notify(resultPrefix, "Undo", undo, NOTICE_SECONDS);
    resultPrefix = "";
    addedOutOfSight = false;
  }

  function waitForResult() {
    setTimeout(() => load(`${address()}${location.search ? "&" : "?"}wait=1`));
  }

  lab.on("click", "[data-add]", (button) => add(button.parentElement));
  lab.on("click", "[data-move]", (button) => move(button.closest(".step"), Number(button.dataset.move)));
  lab.on("click", "[data-remove]", (button) => remove(button.closest(".step")));
  lab.on("click", "#undo", undo);
  lab.on("click", "[data-load], [data-wait]", (link, event) => {
    event.preventDefault();
    if (link.matches("[data-wait]")) return waitForResult();
    say(`${link.textContent}: done.`);
    document.getElementById("undo").focus({ preventScroll: true });
    go(link.pathname + link.search);
  });
  lab.on("keydown", "[data-grip]", (grip, event) => {
    const item = grip.closest(".step");
    const action = { ArrowUp: () => move(item, -1), ArrowDown: () => move(item, 1), Delete: () => remove(item), Backspace: () => remove(item) }[event.key];
    if (action) event.preventDefault();
    action?.();
  });
  lab.on("keydown", "body", (_, event) => {
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.target.matches("[type=text]")) undo();
  });
  lab.on("change", "#builder", (_, { target }) => {
    // Sortable sends change events of its own in mid-drag.
    if (!target.matches("input, select")) return;
    const start = target.matches("[data-grid-line] select") && target.selectedOptions[0].dataset.start;
    if (start) target.nextElementSibling.value = start;
    run();
  });
  lab.on("submit", "#builder", (_, event) => event.preventDefault());

  // The form is the source of every request here, and its own fields are already in the address.
  document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
    if (ctx.sourceElement === form()) ctx.request.body = new FormData();
  });
  document.addEventListener("htmx:after:swap", () => form() && refresh());
  refresh();
})();
