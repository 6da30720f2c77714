// Makes forms act at once. Everything is delegated from the document, because htmx replaces the page's parts.
(() => {
  const SLIDE_EVERY_MS = 120;
  const change = (control) => control.dispatchEvent(new Event("change", { bubbles: true }));
  const on = (type, selector, handle) =>
    document.addEventListener(type, (event) => {
      const target = event.target.closest?.(selector);
      if (target) handle(target, event);
    });

  function setControl(form, name, value) {
    if (form.elements[name]) form.elements[name].value = value;
  }

  const { submit } = lab.address;

  // Reruns a form while something is being dragged. The address changes when it is let go.
  let slideTimer = null;
  function slide(form) {
    slideTimer ??= setTimeout(() => {
      slideTimer = null;
      // Waiting for the answer under way keeps a steady drag from cancelling every one of them.
      if (lab.address.isPreviewing()) slide(form);
      else lab.address.preview(form);
    }, SLIDE_EVERY_MS);
  }

  for (const type of ["change", "submit"]) {
    on(type, "form[data-live]", (form, event) => {
      event.preventDefault();
      clearTimeout(slideTimer);
      slideTimer = null;
      submit(form);
    });
  }

  on("input", "form[data-live] [type=text]", (field) => submit(field.form, { typedIn: field }));

  on("input", "input[type=range]", (range) => {
    const shown = document.querySelector(`[data-shows="${range.id}"]`);
    if (shown) shown.textContent = range.value;
    if (range.form?.matches("[data-live]")) slide(range.form);
  });

  // As the server reads it: 5,200 is thousands or a decimal comma, whichever the field can hold.
  function readings(typed, least, most, isWhole) {
    const text = typed.trim().replace("−", "-") || "0";
    const thousands = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(text) ? [text.replaceAll(",", "")] : [];
    const numbers = [...(isWhole && thousands.length ? [] : [text.replace(",", ".")]), ...thousands].map(Number).filter(Number.isFinite);
    const fitting = numbers.filter((number) => least <= number && number <= most);
    return fitting.length ? fitting : numbers.slice(0, 1);
  }

  // What is no number, or could be two, is left as it is, and the server says why.
  function step(input, by) {
    const [least, most] = [Number(input.dataset.least ?? -Infinity), Number(input.dataset.most ?? Infinity)];
    const numbers = readings(input.value, least, most, "whole" in input.dataset);
    if (numbers.length === 1) input.value = Math.min(Math.max(Number((numbers[0] + by).toPrecision(12)), least), most);
    change(input);
  }

  on("click", "[data-step]", (button) => step(button.parentElement.querySelector("input"), Number(button.dataset.step)));

  on("keydown", ".stepper input", (input, event) => {
    const button = { ArrowDown: input.previousElementSibling, ArrowUp: input.nextElementSibling }[event.key];
    if (!button) return;
    event.preventDefault();
    button.click();
  });

  // A dot is too small for a finger, so a click anywhere in its row picks the nearest.
  on("click", "svg[data-picks]", (row, event) => {
    const distance = (dot) => {
      const box = dot.getBoundingClientRect();
      return Math.hypot(box.x + box.width / 2 - event.clientX, box.y + box.height / 2 - event.clientY);
    };
    const nearest = [...row.querySelectorAll(".dot")].reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const form = row.closest("form");
    const values = { ...JSON.parse(row.dataset.sets), [row.dataset.picks]: nearest.dataset.number };
    Object.entries(values).forEach(([name, value]) => setControl(form, name, value));
    change(form);
  });

  // Work is sent until it arrives. A form that is simply posted would end on the browser's error page.
  on("submit", "[data-hands-in] form[method=post], form[data-hands-in]", async (form, event) => {
    event.preventDefault();
    if (form.dataset.sending) return;
    form.dataset.sending = "true";
    await new Promise((resolve) => setTimeout(resolve)); // Other listeners may still fill in its fields.
    const onCancel = () => lab.notify("Stopped. The lab has not said that it has your answer, so hand it in again.");
    const request = { method: "POST", body: new URLSearchParams(new FormData(form)), redirect: "manual", repeatable: true, onCancel };
    try {
      const { type } = await lab.fetch(form.action, request);
      // What was refused is refused again, on a page that says why.
      if (type !== "opaqueredirect") return form.submit();
      form.dispatchEvent(new Event("lab:handed-in", { bubbles: true }));
      location.assign(form.dataset.handsIn || new URL(form.action).pathname);
    } catch {
      // It was cancelled.
    } finally {
      delete form.dataset.sending;
    }
  });

  on("click", "[data-copy-link]", async (button) => {
    const [address, what] = [button.dataset.copyLink || location.href, button.dataset.what ?? "link"];
    if (await copy(address, button)) lab.notify(`The ${what} is copied.`);
    else prompt(`Copy this ${what}:`, address);
  });

  // Resolves to whether the text is on the clipboard. It is never shown.
  async function copy(text, button) {
    try {
      await navigator.clipboard.writeText(text);
      return true;
    } catch {
      // Browsers give the clipboard only to https and localhost. The older command works on plain http too.
      const field = Object.assign(document.createElement("textarea"), { className: "visually-hidden", value: text, readOnly: true });
      button.after(field);
      field.select();
      const copied = document.execCommand("copy");
      field.remove();
      button.focus();
      return copied;
    }
  }

  document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
    const onCancel = () => lab.notify("Stopped. Your last change has no result.");
    const repeatable = ctx.sourceElement.closest?.("[data-repeatable]") ? true : undefined;
    ctx.fetch = (address, options) => lab.fetch(address, { ...options, onCancel, repeatable });
  });

  document.addEventListener("htmx:error", () => lab.notify("That did not reach the lab. Check your connection and try again."));

  // The server marks a part with data-keep when it has nothing better than what is already shown.
  htmx.registerExtension("keep", {
    htmx_before_morph_node: (_, { oldNode, newNode }) => {
      if (!newNode.hasAttribute?.("data-keep")) return true;
      oldNode.classList.add("stale");
      return false;
    },
  });

  let announced = "";
  document.addEventListener("htmx:after:swap", () => {
    // A morph changes attributes, which a control ignores once a person has touched it.
    for (const box of document.querySelectorAll("main :is([type=radio], [type=checkbox]):not(.stale *, [data-own] *)")) {
      box.checked = box.defaultChecked;
    }
    for (const menu of document.querySelectorAll("main select:not(.stale *, [data-own] *)")) {
      const chosen = Math.max([...menu.options].findIndex((option) => option.defaultSelected), 0);
      if (menu.selectedIndex !== chosen) menu.selectedIndex = chosen;
    }
    for (const error of document.querySelectorAll("details:not([open]) .error:not([hidden])")) error.closest("details").open = true;
    const text = document.querySelector("[data-announce]")?.textContent.replace(/\s+/g, " ").trim();
    if (text && text !== announced) lab.announce((announced = text));
  });

  Object.assign(lab, { on, change, slide, copy });
})();
