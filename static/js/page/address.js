// The address is a page's only state. A control changes the address, and everything else is drawn from it.
(() => {
  const LATE_AFTER_MS = 300;
  const TYPING_PAUSE_MS = 600;
  const MOST_UNDOS = 50;
  const main = document.getElementById("main");
  const form = main.querySelector("form[data-live], form[data-address]");
  const queryOf = (controls) => String(new URLSearchParams(new FormData(controls)));

  // A history entry holds its query with the defaults spelled out, and the queries that Undo goes back through.
  let entry = { query: form ? queryOf(form) : location.search.slice(1), earlier: history.state?.earlier ?? [] };
  let search = location.search;
  let drawn = entry.query;
  let untouched = entry.query;
  let request = null;
  let typingIn = null;
  let waitingClick = null;
  let typingTimer, lateTimer;
  if (form) history.replaceState(entry, "");

  function go(query, { typedIn = null } = {}) {
    query = String(query);
    const sameWord = typedIn && typedIn === typingIn;
    if (query !== entry.query) {
      enter({ query, earlier: sameWord ? entry.earlier : [...entry.earlier, entry.query].slice(-MOST_UNDOS) }, typedIn, sameWord);
    } else if (!typedIn) {
      typingIn = null;
      if (drawn === query && !request) showServersValues();
      else if (request?.query !== query || request.isPreview) draw();
    }
  }

  // An answer can bring or take away controls, and that alone is no change.
  function submit(live, options) {
    go(queryOf(live) === untouched ? entry.query : queryOf(live), options);
  }

  function noteControls() {
    const live = main.querySelector("form[data-live]");
    untouched = live && queryOf(live);
  }

  function undo() {
    if (!entry.earlier.length) return false;
    enter({ query: entry.earlier.at(-1), earlier: entry.earlier.slice(0, -1) });
    return true;
  }

  function enter(next, typedIn = null, replace = false) {
    history[replace ? "replaceState" : "pushState"](next, "", `${location.pathname}?${next.query}`);
    arrive(next, typedIn);
  }

  function arrive(next, typedIn = null) {
    [entry, search, typingIn, waitingClick] = [next, location.search, typedIn, null];
    lab.dismiss();
    showAddressValues();
    noteControls();
    main.dispatchEvent(new Event("lab:address", { bubbles: true }));
    if (!typedIn) return draw();
    abandon();
    typingTimer = setTimeout(draw, TYPING_PAUSE_MS);
  }

  addEventListener("popstate", ({ state }) => {
    if (!form) return;
    // A jump within the page makes an entry with no state of its own.
    if (!state && location.search === search) history.replaceState(entry, "");
    else if (state?.query === entry.query) [entry, search] = [state, location.search];
    else arrive(state?.earlier ? state : { query: location.search.slice(1), earlier: [] });
  });

  function abandon() {
    lab.hideWork(stopFilling);
    request?.abort();
    request = null;
    clearTimeout(typingTimer);
    if (main.dataset.state === "stopped") main.dataset.state = "late";
    if (main.dataset.state === "filling") delete main.dataset.state;
    main.dataset.state ??= "behind";
    lateTimer ??= setTimeout(() => (main.dataset.state = "late"), LATE_AFTER_MS);
  }

  function rest(state) {
    lab.hideWork(stopFilling);
    request = null;
    lateTimer = clearTimeout(lateTimer);
    if (state) main.dataset.state = state;
    else delete main.dataset.state;
  }

  function halt() {
    rest("stopped");
    drawn = waitingClick = null;
  }

  function stop(message) {
    halt();
    lab.notify(message, "Run it again", () => draw());
  }

  function draw({ query = entry.query, isPreview = false } = {}) {
    abandon();
    return ask(query, { isPreview });
  }

  // A result that is not whole says how many splits it has. The server answers again when it has more.
  function fill({ dataset: { pending, of, unit } }, isBusy = false) {
    if (!pending) {
      abandon();
      return ask(drawn, { wait: true });
    }
    rest("filling");
    lab.showWork(stopFilling, `${pending} of ${of} ${unit}s done${isBusy ? ". The others are slow, or wait for their turn." : ""}`, { progress: pending / of || null, cancel: stopFilling });
    return ask(drawn, { shown: pending });
  }

  function stopFilling() {
    request?.abort();
    const message = "Stopped before the last split, so there is no verdict.";
    if (!main.querySelector("[data-go-on]")) return stop(message);
    halt(); // The result itself says so, and offers to go on.
    lab.announce(message);
  }

  async function ask(query, { isPreview = false, wait = false, shown = null }) {
    const own = (request = Object.assign(new AbortController(), { query, isPreview }));
    try {
      const response = await lab.fetch(`${location.pathname}?${query}${wait ? "&wait=1" : ""}`, {
        headers: { Accept: "text/html", "HX-Request-Type": "partial", ...(shown && { "X-Leaklab-Shown": shown }) },
        signal: own.signal,
        silent: Number(shown) > 0,
      });
      const text = await response.text();
      while (pressed && !isPreview) await pressed;
      if (own !== request) return;
      if (response.status === 204) return fill(main.querySelector("[data-pending]"), true);
      if (!isDrawable(response, text)) return stop(failure(response));
      await htmx.swap({ text, target: main, sourceElement: main, swap: "innerMorph" });
      if (own === request) finish(own);
    } catch (error) {
      if (own === request) stop(error.name === "AbortError" ? "Stopped. Your last change has no result." : "The answer did not arrive whole.");
    }
  }

  function finish({ query, isPreview }) {
    drawn = query;
    if (!isPreview) {
      showServersValues();
      noteControls();
      main.dispatchEvent(new Event("lab:drawn", { bubbles: true }));
    }
    const pending = !isPreview && main.querySelector("[data-pending]");
    if (pending) fill(pending);
    else rest();
    const link = waitingClick && document.getElementById(waitingClick);
    if (link || !request) waitingClick = null;
    link?.click();
  }

  // Anything else comes from a proxy, or from a fault of the lab's, and must not take the place of someone's work.
  const isDrawable = (response, text) => response.status < 500 && text.startsWith("<title>");
  const failure = ({ status }) => `The lab could not answer (error ${status}). What you entered is kept.`;

  document.addEventListener("htmx:after:request", (event) => {
    const { response, text, hx } = event.detail.ctx;
    if (hx.redirect || isDrawable(response, text)) return;
    event.preventDefault();
    lab.notify(failure(response));
  });

  function showAddressValues() {
    const query = new URLSearchParams(entry.query);
    for (const control of main.querySelectorAll("form[data-live] [name], form[data-address] [name]")) {
      if (control.matches("[type=radio], [type=checkbox]")) control.checked = query.getAll(control.name).includes(control.value);
      else if (query.has(control.name) && control !== typingIn && control.type !== "hidden") control.value = query.get(control.name);
    }
  }

  // A morph leaves a field alone while it has the focus. Only a word that is being typed should be spared.
  function showServersValues() {
    for (const field of main.querySelectorAll("form :is([type=text], [type=range]):not(.stale *)")) {
      if (field !== typingIn && field.value !== field.defaultValue) field.value = field.defaultValue;
    }
  }

  // An answer waits while a button is down, so that nothing moves under a click or a drag.
  let pressed = null;
  let lift = () => {};
  function notePointer(event) {
    if (event.type === "pointerdown") {
      if (!event.button && !event.target.closest?.("select")) pressed ??= new Promise((resolve) => (lift = resolve));
    } else if (pressed && !(event.type === "pointermove" && event.buttons)) {
      pressed = null;
      setTimeout(lift);
    }
  }
  // Caught on the way down, because a drag keeps these events from bubbling.
  for (const type of ["pointerdown", "pointerup", "pointercancel", "pointermove", "contextmenu"]) addEventListener(type, notePointer, true);
  addEventListener("blur", notePointer);

  // A link that the server made from the result is followed only once it has caught up with the address.
  document.addEventListener("click", (event) => {
    const link = event.target.closest?.("a[data-from-result]");
    if (!link || !form || (drawn === entry.query && !link.closest(".stale"))) return;
    event.preventDefault();
    event.stopPropagation();
    if (drawn === entry.query) return lab.notify("That belongs to an earlier result. First change the value that is marked in red.");
    waitingClick = link.id;
    if (!request) draw();
  }, true);

  main.addEventListener("click", ({ target }) => {
    if (!target.closest("[data-go-on]")) return;
    lab.dismiss();
    draw();
  });

  for (const pending of main.querySelectorAll("[data-pending]")) fill(pending);

  lab.address = {
    go,
    undo,
    submit,
    preview: (live) => draw({ query: queryOf(live), isPreview: true }),
    query: () => new URLSearchParams(entry.query),
    canUndo: () => entry.earlier.length > 0,
    isPreviewing: () => Boolean(request?.isPreview),
    isTypingIn: (field) => field === typingIn,
  };
})();
