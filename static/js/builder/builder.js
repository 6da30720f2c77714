// What each of the builder's controls does to the recipe in the address.
lab.builder = (() => {
  const PEEK_PIXELS = 50;
  const NOTICE_SECONDS = 8;
  const DOUBLE_TAP_MS = 400;
  const DOUBLE_TAP_PIXELS = 12;
  const KEPT_WITH_OTHER_DATA = ["dataset", "steps", "arrival", "seed", "splits"];
  const { edit, assign, paletteEntry } = lab.recipe;
  const items = () => [...document.querySelectorAll("#steps > .step")];
  const placeOf = (inside) => items().indexOf(inside.closest(".step"));
  let resultPrefix = "";

  // The result is announced too when it comes, and would otherwise talk over the move.
  function say(text) {
    resultPrefix = text;
    lab.announce(text);
  }

  const offerUndo = () => lab.notify(resultPrefix, "Undo", undo, NOTICE_SECONDS);

  function undo() {
    if (lab.address.undo()) say("Undone.");
    else lab.announce("Nothing to undo.");
  }

  function report(place, verb) {
    const [item, above] = [items()[place], items()[place - 1]];
    say(`${item.dataset.title} ${verb} step ${place + 1} of ${items().length}, ${above ? `below ${above.dataset.title}` : "at the top"}.`);
  }

  function usualPlace(steps, block, model) {
    if ("first" in paletteEntry(block).dataset) return 0;
    if (block === "cross_validate") return steps.findIndex((step) => step.block === "split") + 1;
    return model < 0 ? steps.length : model;
  }

  // A tapped block goes where it usually belongs. A pipeline has one model, so a new one takes the old one's place.
  function add(block, slot = null) {
    const isModel = (name) => paletteEntry(name)?.dataset.kind === "model";
    const added = { block };
    let place, replaced;
    edit(({ steps }) => {
      const model = steps.findIndex((step) => isModel(step.block));
      replaced = isModel(block) ? steps[model] : undefined;
      steps.splice(slot ?? usualPlace(steps, block, model), 0, replaced?.block === block ? Object.assign(added, replaced) : added);
      if (replaced) takeOut(steps, steps.indexOf(replaced));
      place = steps.indexOf(added);
    });
    report(place, replaced ? `replaces ${paletteEntry(replaced.block).dataset.title} as` : "added as");
    const { top, bottom } = items()[place].getBoundingClientRect();
    if (replaced || top < PEEK_PIXELS || bottom > innerHeight) offerUndo();
  }

  // A grid cannot search the settings of a block that is gone.
  function takeOut(steps, place) {
    const [{ block }] = steps.splice(place, 1);
    const isScaler = (name) => name.endsWith("_scaler");
    for (const step of steps.filter((other) => other.grid)) {
      const isGone = (key) =>
        key === "scaler"
          ? isScaler(block) && !steps.some((other) => isScaler(other.block))
          : key.startsWith(`${block}.`) && !steps.some((other) => other.block === block);
      setGrid(step, Object.entries(step.grid).filter(([key]) => !isGone(key)));
    }
  }

  function setGrid(step, lines) {
    if (lines.length) step.grid = Object.fromEntries(lines);
    else delete step.grid;
  }

  function move(from, to) {
    if (to < 0 || to >= items().length) return lab.announce(`${items()[from].dataset.title} is already ${to < 0 ? "first" : "last"}.`);
    const focused = [...items()[from].querySelectorAll("button")].indexOf(document.activeElement);
    edit(({ steps }) => steps.splice(to, 0, ...steps.splice(from, 1)));
    items()[to].querySelectorAll("button")[focused]?.focus({ preventScroll: true });
    items()[to].firstElementChild.scrollIntoView({ block: "nearest" });
    report(to, "moved to");
  }

  function remove(place) {
    const { title } = items()[place].dataset;
    edit(({ steps }) => takeOut(steps, place));
    const next = (items()[place] ?? items().at(-1))?.querySelector("[data-grip]");
    (next ?? document.getElementById("undo")).focus({ preventScroll: true });
    say(`${title} removed.`);
    offerUndo();
  }

  function setField(recipe, control) {
    const [name, inner] = control.dataset.field.split(".");
    if (name === "dataset" && control.value !== recipe.dataset) {
      for (const role of Object.keys(recipe)) if (!KEPT_WITH_OTHER_DATA.includes(role)) delete recipe[role];
    }
    if (name === "target") for (const stale of ["task", "metric"]) delete recipe[stale];
    if (name === "subject" && !control.value) delete recipe.subject_separator;
    if (lab.recipe.ROLES.includes(name) && Array.isArray(recipe.features)) {
      const freed = [...document.querySelectorAll("[data-feature][data-default=true]")].filter((box) => box.value === recipe[name]);
      recipe.features = [...new Set([...recipe.features, ...freed.map((box) => box.value)])].filter((feature) => feature !== control.value);
    }
    assign(inner ? (recipe[name] ??= {}) : recipe, inner ?? name, control);
    if (inner && !Object.keys(recipe[name]).length) delete recipe[name];
  }

  function setFeature(recipe, ticked) {
    const isUsed = (box) => (box === ticked ? box.checked : lab.recipe.isFeature(recipe, box));
    recipe.features = [...document.querySelectorAll("[data-feature]")].filter(isUsed).map((box) => box.value);
    delete recipe.without;
  }

  function setGridLine(step, control) {
    const [chosen] = control.selectedOptions ?? [];
    const [key, values] = chosen ? [chosen.value, chosen.dataset.start] : [control.parentElement.dataset.gridLine, control.value];
    if (key) step.grid = { ...step.grid, [key]: lab.recipe.list(values) };
    if (chosen) control.value = "";
  }

  function removeGridLine(button) {
    const key = button.parentElement.dataset.gridLine;
    button.closest(".grid-editor").querySelector("select").focus({ preventScroll: true });
    edit(({ steps }) => {
      const step = steps[placeOf(button)];
      setGrid(step, Object.entries(step.grid).filter(([name]) => name !== key));
    });
    say(`${key} is no longer searched.`);
    offerUndo();
  }

  function changed(control, options) {
    if (control.name) {
      const query = lab.address.query();
      const values = control.type === "checkbox" ? new FormData(control.form).getAll(control.name) : [control.value];
      query.delete(control.name);
      for (const value of values) query.append(control.name, value);
      return lab.address.go(query, options);
    }
    edit((recipe) => {
      const step = recipe.steps[placeOf(control)];
      if (control.dataset.field) setField(recipe, control);
      else if ("feature" in control.dataset) setFeature(recipe, control);
      else if (control.dataset.parameter) assign(step, control.dataset.parameter, control);
      else setGridLine(step, control);
    }, options);
  }

  lab.on("input", "#builder [type=text]", (field) => changed(field, { typedIn: field }));
  lab.on("change", "#builder :is(select, input)", (control, event) => {
    // Typed text is in the address already. Leaving the field only ends the word.
    if (control.type === "text" && event.isTrusted) lab.address.go(lab.address.query());
    else changed(control);
  });
  lab.on("submit", "#builder:not([action])", (_, event) => event.preventDefault());

  // The first click of two moves the blocks, so the second would land on another one.
  let lastTap = null;
  function onSingleClick(selector, act) {
    lab.on("click", selector, (target, event) => {
      event.preventDefault();
      const isNear = lastTap && Math.hypot(event.clientX - lastTap.clientX, event.clientY - lastTap.clientY) < DOUBLE_TAP_PIXELS;
      // iOS does not count taps in `detail`.
      const isSecondTap = event.detail && navigator.maxTouchPoints && isNear && event.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS;
      if (event.detail > 1 || isSecondTap) return;
      lastTap = event;
      act(target);
    });
  }

  onSingleClick("[data-add]", (button) => add(button.parentElement.dataset.block));
  onSingleClick("[data-move]", (button) => move(placeOf(button), placeOf(button) + Number(button.dataset.move)));
  onSingleClick("[data-remove]", (button) => remove(placeOf(button)));
  onSingleClick("[data-remove-line]", removeGridLine);
  onSingleClick("[data-load]", (link) => {
    const query = lab.address.query();
    query.set("recipe", new URL(link.href).searchParams.get("recipe"));
    document.getElementById("undo").focus({ preventScroll: true });
    lab.address.go(query);
    say(`${link.textContent}: done.`);
  });
  lab.on("click", "#paired [id^=pair-]:not(line)", (dot) => {
    changed({ name: "split", value: Number(dot.id.split("-").at(-1)) + 1 });
    document.getElementById("opened")?.scrollIntoView({ block: "nearest" });
  });
  lab.on("click", "#undo", undo);
  // On a closed menu an arrow would pick the first setting, before the others were seen.
  lab.on("keydown", "[data-add-line]", (menu, event) => {
    if (!event.key.startsWith("Arrow") || !menu.showPicker || window !== top) return;
    event.preventDefault();
    menu.showPicker();
  });
  lab.on("keydown", "[data-grip]", (grip, event) => {
    const place = placeOf(grip);
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const removes = ["Delete", "Backspace"].includes(event.key);
    if (by || removes) event.preventDefault();
    if (by) move(place, place + by);
    else if (removes && !event.repeat) remove(place);
  });
  lab.on("keydown", "body", (_, event) => {
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.target.matches("[type=text], textarea")) undo();
  });

  // Back may bring a page out of the browser's memory, and its table may be deleted by now.
  addEventListener("pageshow", (event) => event.persisted && document.querySelector("[data-upload]") && location.reload());

  function showUndo() {
    document.getElementById("undo")?.setAttribute("aria-disabled", String(!lab.address.canUndo()));
  }

  document.addEventListener("lab:address", showUndo);
  document.addEventListener("htmx:after:swap", () => {
    showUndo();
    const result = document.querySelector(":is(#verdict, #standing) [data-announce]");
    if (!result || !resultPrefix) return;
    lab.announce(`${resultPrefix} ${result.textContent.replace(/\s+/g, " ").trim()}`);
    resultPrefix = "";
  });
  showUndo();

  return { items, add, move, remove, changed };
})();
