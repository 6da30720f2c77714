// Reads the recipe off the page. The page is the truth, so quick edits add up before the server has answered.
lab.readRecipe = (() => {
  const ROLES = ["target", "features", "group", "subject", "subject_separator", "time", "task", "metric", "sample"];

  // Text that is no number is sent as it is, and the server says what is wrong with it.
  function scalar(text) {
    if (text === "" || text === "null") return null;
    if (text === "true" || text === "false") return text === "true";
    return Number.isFinite(Number(text)) ? Number(text) : text;
  }

  function list(text) {
    try {
      return JSON.parse(`[${text}]`);
    } catch {
      return text.split(/[,\s]+/).filter(Boolean).map(scalar);
    }
  }

  function assign(target, name, input) {
    const text = input.type === "checkbox" ? String(input.checked) : input.value.trim();
    const read = { choice: String, list }[input.dataset.kind] ?? scalar;
    if (text === input.dataset.default) delete target[name];
    else target[name] = read(text);
  }

  function step(item) {
    const found = { block: item.dataset.block };
    for (const input of item.querySelectorAll("[data-parameter]")) assign(found, input.dataset.parameter, input);
    for (const [key, values] of [...item.querySelectorAll("[data-grid-line]")].map((line) => line.children)) {
      if (key.value) (found.grid ??= {})[key.value] = list(values.value);
    }
    return found;
  }

  return (form) => {
    const shown = JSON.parse(form.dataset.recipe);
    const recipe = { dataset: "", steps: [...form.querySelectorAll("#steps > .step")].map(step), arrival: {} };
    for (const input of form.querySelectorAll("[data-field]")) {
      const [name, inner] = input.dataset.field.split(".");
      assign(inner ? recipe[name] : recipe, inner ?? name, input);
    }
    if (!Object.keys(recipe.arrival).length) delete recipe.arrival;
    // Column roles have no input here. They belong to one data set and go when it does.
    for (const role of ROLES) {
      if (recipe.dataset !== shown.dataset) delete recipe[role];
      else if (role !== "metric" && role in shown) recipe[role] = shown[role];
    }
    return recipe;
  };
})();
