// A fetch that says when it is running, shows progress, can be cancelled, and waits out a full lab or a lost network.
window.lab = (() => {
  const RUNNING_AFTER_MS = 300;
  const PROGRESS_AFTER_MS = 1500;
  const LONGEST_PAUSE_MS = 8000;
  const root = document.documentElement.dataset.root;
  const part = (name) => document.getElementById(`activity${name}`);
  let shownFor = null;
  let noticeTimer;

  function show(owner, text, { progress = false, cancel = null } = {}) {
    shownFor = owner;
    part("-work").hidden = false;
    if (part("-text").textContent !== text) part("-text").textContent = text;
    part("-progress").hidden = progress === false;
    if (typeof progress === "number") part("-progress").value = progress;
    else part("-progress").removeAttribute("value");
    Object.assign(part("-cancel"), { hidden: !cancel, onclick: cancel });
    showOrHide();
  }

  function hide(owner) {
    if (shownFor !== owner) return;
    part("-work").hidden = true;
    part("-text").textContent = "";
    showOrHide();
  }

  function showOrHide() {
    part("").hidden = part("-work").hidden && part("-notice").hidden;
  }

  function announce(text) {
    document.getElementById("announcer").textContent = text;
  }

  function pause(ms, signal) {
    return new Promise((resolve, reject) => {
      setTimeout(resolve, ms);
      addEventListener("online", resolve, { once: true });
      signal.addEventListener("abort", () => reject(signal.reason), { once: true });
    });
  }

  async function attempt(address, { silent, ...options }, cancel) {
    const ticket = Math.random().toString(36).slice(2);
    let stream;
    const timers = silent ? [] : [
      setTimeout(() => show(cancel, "Running…", { progress: null }), RUNNING_AFTER_MS),
      setTimeout(() => {
        show(cancel, "Running…", { progress: null, cancel });
        stream = new EventSource(`${root}/progress/${ticket}`);
        stream.onmessage = (event) => {
          const { done, place } = JSON.parse(event.data);
          const waiting = place ? `Waiting for a turn: you are number ${place} in line.` : "Waiting for a turn…";
          show(cancel, done === null ? waiting : "Running…", { progress: done || null, cancel });
        };
      }, PROGRESS_AFTER_MS),
    ];
    try {
      return await fetch(address, { ...options, headers: { ...options.headers, "X-Leaklab-Ticket": ticket } });
    } finally {
      timers.forEach(clearTimeout);
      stream?.close();
    }
  }

  // Only a GET is repeated, unless the caller or the server says that the request is safe to repeat.
  // A `silent` caller shows the progress itself.
  async function patientFetch(address, { repeatable, onCancel, ...options } = {}) {
    repeatable ??= (options.method ?? "GET") === "GET";
    const stop = new AbortController();
    options.signal?.addEventListener("abort", () => stop.abort(), { once: true });
    const cancel = () => {
      stop.abort();
      setTimeout(() => onCancel?.());
    };
    if (!noticeTimer) dismiss();
    try {
      for (let tries = 1; ; tries++) {
        const response = await attempt(address, { ...options, signal: stop.signal }, cancel).catch((error) => {
          if (stop.signal.aborted || !repeatable) throw error;
        });
        const mayRepeat = repeatable || response.headers.has("X-Leaklab-Repeatable");
        if (response && (!mayRepeat || ![502, 503, 504].includes(response.status))) return response;
        const retryAfter = Number(response?.headers.get("Retry-After"));
        show(cancel, retryAfter ? "The lab is busy. Waiting for a turn…" : "No connection to the lab. Trying again…", { cancel });
        // A random share keeps a whole class from retrying in the same instant.
        const ms = retryAfter ? 1000 * retryAfter : Math.min(500 * tries, LONGEST_PAUSE_MS);
        await pause(ms * (1 + Math.random() / 2), stop.signal);
      }
    } finally {
      hide(cancel);
    }
  }

  // A notice stays for its seconds or, without any, until the next request.
  function notify(text, button = "OK", action = null, seconds = 0) {
    dismiss();
    part("-notice").hidden = false;
    part("-message").textContent = text;
    const onclick = () => {
      dismiss();
      action?.();
    };
    Object.assign(part("-action"), { onclick, textContent: button });
    showOrHide();
    if (seconds) noticeTimer = setTimeout(dismiss, 1000 * seconds);
  }

  function dismiss() {
    noticeTimer = clearTimeout(noticeTimer);
    part("-notice").hidden = true;
    part("-message").textContent = "";
    showOrHide();
  }

  // Storage may be blocked, as it is in some frames. What is remembered then lasts as long as the page.
  const unsaved = new Map();

  function recall(name, otherwise) {
    if (unsaved.has(name)) return unsaved.get(name);
    try {
      return JSON.parse(localStorage.getItem(`leaklab.${name}`)) ?? otherwise;
    } catch {
      return otherwise;
    }
  }

  function remember(name, value) {
    try {
      localStorage.setItem(`leaklab.${name}`, JSON.stringify(value));
    } catch {
      unsaved.set(name, value);
    }
  }

  if (document.querySelector("[data-waiting]")) {
    const onCancel = () => notify("Stopped.", "Start again", () => location.reload());
    patientFetch(location.href, { onCancel }).then(() => location.reload(), () => {});
  }

  return { root, fetch: patientFetch, showWork: show, hideWork: hide, announce, notify, dismiss, recall, remember };
})();
