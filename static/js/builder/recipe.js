// The recipe in the address: how it is changed, and how the builder's controls are drawn from it.
lab.recipe = (() => {
  const ROLES = ["target", "subject", "time", "part"];
  const read = () => ({ steps: [], ...JSON.parse(lab.address.query().get("recipe")) });

  function edit(change, options) {
    const [query, recipe] = [lab.address.query(), read()];
    const before = JSON.stringify(recipe);
    change(recipe);
    if (JSON.stringify(recipe) !== before) query.set("recipe", JSON.stringify(recipe));
    lab.address.go(query, options);
  }

  // Text that is no number is sent as it is, and the server says what is wrong with it.
  function scalar(text) {
    if (text === "null") return null;
    if (text === "true" || text === "false") return text === "true";
    // In 1,000 the comma could mean two things, so it is not guessed at.
    const number = Number(/^[1-9]\d{0,2},\d{3}$/.test(text) ? NaN : text.replace(",", ".").replace("−", "-"));
    return text && Number.isFinite(number) ? number : text;
  }

  function list(text) {
    try {
      return JSON.parse(`[${text}]`);
    } catch {
      return text.split(text.includes(";") ? /[;\s]+/ : /[,\s]+/).filter(Boolean).map(scalar);
    }
  }

  function names(text) {
    try {
      return JSON.parse(`[${text}]`).map(String);
    } catch {
      return text.split(",").map((name) => name.trim()).filter(Boolean);
    }
  }

  function asText(value) {
    if (!Array.isArray(value)) return String(value ?? "");
    return value.some(Array.isArray) ? JSON.stringify(value).slice(1, -1) : value.map(String).join(", ");
  }

  // Puts one control's value into the object that it belongs to. A default is left out, to keep links short.
  function assign(owner, name, control) {
    const { kind } = control.dataset;
    if (kind === "tick") {
      const others = (Array.isArray(owner[name]) ? owner[name] : []).filter((other) => other !== control.value);
      owner[name] = control.checked ? [...others, control.value] : others;
      if (!owner[name].length) delete owner[name];
      return;
    }
    const text = kind === "flag" ? String(control.checked) : kind === "choice" ? control.value : control.value.trim();
    if (text === control.dataset.default) delete owner[name];
    else owner[name] = ({ choice: String, list, names }[kind] ?? scalar)(text);
  }

  function show(control, value) {
    const text = value === undefined || value === null ? control.dataset.default : asText(value);
    if (control.dataset.kind === "tick") control.checked = holds(value, control.value);
    else if (control.type === "checkbox") control.checked = text === "true";
    else if (!lab.address.isTypingIn(control)) control.value = text;
  }

  const holds = (value, name) => Array.isArray(value) && value.includes(name);

  // Until features are chosen, they are the data set's usual ones that have no other role.
  function isFeature(recipe, { value, dataset }) {
    const hasRole = (role) => value === (recipe[role] ?? document.getElementById(`${role}-control`)?.dataset.default);
    const chosen = recipe.features ? holds(recipe.features, value) : dataset.default === "true" && !ROLES.some(hasRole);
    return chosen && !holds(recipe.without, value);
  }

  // The server gives a step the same id, so it keeps its element, open folds and focus wherever it moves.
  function stepIds(steps) {
    return steps.map(({ block }, index) => {
      const nth = steps.slice(0, index + 1).filter((step) => step.block === block).length;
      return `step-${block}-${nth}`;
    });
  }

  const paletteEntry = (block) => [...document.querySelectorAll("#palette [data-block]")].find((entry) => entry.dataset.block === block);

  function newStep(block, id) {
    const item = document.getElementById("new-step").content.firstElementChild.cloneNode(true);
    const { kind = "", title = block } = paletteEntry(block)?.dataset ?? {};
    Object.assign(item, { id, className: `step ${kind}` });
    Object.assign(item.dataset, { block, kind, title });
    item.querySelector(".step-title").textContent = title;
    for (const button of item.querySelectorAll("button")) button.setAttribute("aria-label", button.getAttribute("aria-label").replace("…", title));
    return item;
  }

  // Runs at every change of the address, so the controls never wait for the server.
  function draw() {
    const [recipe, steps] = [read(), document.getElementById("steps")];
    if (!steps) return;
    const focused = document.activeElement;
    const items = stepIds(recipe.steps).map((id, index) => document.getElementById(id) ?? newStep(recipe.steps[index].block, id));
    if (items.length !== steps.children.length || items.some((item, index) => item !== steps.children[index])) {
      steps.replaceChildren(...items);
      focused.focus({ preventScroll: true });
    }
    items.forEach((item, index) => {
      const step = recipe.steps[index];
      for (const control of item.querySelectorAll("[data-parameter]")) show(control, step[control.dataset.parameter]);
      for (const line of item.querySelectorAll("[data-grid-line]")) {
        const key = line.dataset.gridLine;
        line.hidden = !step.grid?.[key];
        show(line.querySelector("input"), step.grid?.[key] ?? "");
      }
    });
    for (const control of document.querySelectorAll("[data-field]")) {
      show(control, control.dataset.field.split(".").reduce((owner, name) => owner?.[name], recipe));
    }
    for (const box of document.querySelectorAll("[data-feature]")) box.checked = isFeature(recipe, box);
  }

  document.addEventListener("lab:address", draw);

  return { ROLES, edit, assign, list, isFeature, paletteEntry };
})();
