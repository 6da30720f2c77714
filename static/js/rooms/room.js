// What the class pages share: a room's token in this browser, requests to its API, and the screen that follows it.
lab.room = (() => {
  const byId = (id) => document.getElementById(id);
  const { code, role } = byId("room")?.dataset ?? {};
  const tokens = (kind) => lab.recall(`${kind}-tokens`, {});
  const keepToken = (kind, room, value) => lab.remember(`${kind}-tokens`, { ...tokens(kind), [room]: value });
  const room = { code, token: undefined };
  const pages = `${lab.root}/class/${code}${role === "teacher" ? "/teach" : ""}`;
  const isFramed = window !== top;
  let keepsCookie = true;

  // Resolves to the response, or to null if none came. A refusal is shown in `source`, if that has a place for it.
  async function send(source, method, path, body, headers = {}) {
    const place = source.querySelector("[data-error]");
    if (place) place.hidden = true;
    const response = await lab
      .fetch(`${lab.root}/api/v1/rooms${[code, path].filter(Boolean).map((part) => `/${part}`).join("")}`, {
        method,
        headers: { "Content-Type": "application/json", ...(room.token && { Authorization: `Bearer ${room.token}` }), ...headers },
        body: body && JSON.stringify(body),
        repeatable: source.matches("[data-repeatable]"),
      })
      .catch(() => null);
    if (response?.ok) return response;
    const problem = await response?.json().catch(() => null);
    const message = problem?.detail ?? "That did not reach the lab. Check your connection and try again.";
    if (place) Object.assign(place, { hidden: false, textContent: message });
    else lab.notify(message);
    return response;
  }

  function fields(form) {
    const data = new FormData(form);
    const lists = [...form.querySelectorAll("[type=checkbox]")].map((box) => [box.name, data.getAll(box.name)]);
    return Object.fromEntries([...data, ...lists]);
  }

  // One at a time, so that the last click is also the server's last word.
  let queue = Promise.resolve();
  const sendInTurn = (...request) => (queue = queue.then(() => send(...request)));

  function say(text) {
    Object.assign(byId("connection"), { hidden: !text, textContent: text });
  }

  // The event stream and the case's page cannot be sent a header, so the server keeps the token in a cookie for them.
  function session(method, token, signal) {
    const headers = { Authorization: `Bearer ${token}`, ...(isFramed && isSecureContext && { "X-Leaklab-Framed": "true" }) };
    return fetch(`${pages}/session`, { method, headers, signal });
  }

  // False if the room has ended, or the token is not for this page. EventSource could tell neither from a lost network.
  async function signIn(token, signal) {
    let response = await session("POST", token, signal);
    if ([401, 403, 404].includes(response.status)) return false;
    keepsCookie = (await response.json()).had_cookie;
    if (!keepsCookie) {
      response = await session("POST", token, signal);
      keepsCookie = (await response.json()).had_cookie;
    }
    return true;
  }

  function follow(token) {
    keepToken(role, code, (room.token = token));
    async function streamAddress(signal) {
      if (await signIn(token, signal)) return keepsCookie ? `${pages}/screen` : `${pages}/screen?token=${token}`;
      // The reloaded page says how the room ended, or offers to join it again.
      changeToken(undefined);
    }
    // The picture that everyone shares and this screen's own part each come only when they change.
    const parts = { common: "", own: "" };
    const listeners = {
      common: (html) => (parts.common = html),
      room(html) {
        say("");
        parts.own = html || parts.own;
        const text = parts.own.replace("<!--common-->", () => parts.common);
        htmx.swap({ text, target: byId("screen"), sourceElement: byId("screen"), swap: "innerMorph" });
      },
    };
    lab.follow(streamAddress, listeners, () => say("The connection is lost. Reconnecting… Every answer so far is kept."));
  }

  function changeToken(token) {
    keepToken(role, code, token);
    location.reload();
  }

  async function leave() {
    keepToken(role, code, undefined);
    await session("DELETE", room.token).catch(() => null);
    location.reload();
  }

  // A frame's cookie does not reach a new tab, and some frames get none. The new tab is then handed the token.
  lab.on("click", "a[data-case-page]", (link, event) => {
    if (keepsCookie && !(isFramed && link.target)) return;
    event.preventDefault();
    open(`${pages}#${room.token}${link.pathname.slice(pages.length)}`, "_blank", "noopener");
  });

  // Resolves to true if this tab was handed a token, and is on its way to the case.
  async function goOnToCase() {
    const [, token, page] = location.hash.match(/^#([\w-]{12,})(\/cases\/[\d/]+)$/) ?? [];
    if (!page) return false;
    history.replaceState(null, "", location.pathname);
    const kept = tokens(role)[code];
    if (kept && kept !== token && !confirm("This browser has another seat in this room. Give it up, and open the case?")) return false;
    if (!(await signIn(token).catch(() => false))) return false;
    keepToken(role, code, token);
    location.replace(pages + page);
    return true;
  }

  lab.on("click", "button[data-send]", async (button, event) => {
    // By the second click of a double click, another button may stand in the same place.
    if (event.detail > 1) return;
    const { send: route, body, done, starts } = button.dataset;
    const question = starts === undefined ? button.dataset.confirm : document.querySelector("[data-leaving]")?.dataset.leaving;
    if (question && !confirm(question)) return;
    const [method, path] = route.split(" ");
    if (!(await sendInTurn(button, method, path, body && JSON.parse(body)))?.ok) return;
    if (done) lab.notify(done, "OK", null, 8);
    if (starts !== undefined) document.dispatchEvent(new Event("room:started"));
  });

  let shownStage;
  document.addEventListener("htmx:after:swap", () => {
    const stage = document.querySelector("[data-stage]")?.dataset.stage;
    if (stage !== shownStage) scrollTo(0, 0);
    shownStage = stage;
  });

  lab.on("submit", "#open-room", async (form, event) => {
    event.preventDefault();
    const response = await send(form, "POST", "", fields(form));
    if (!response?.ok) return;
    const opened = await response.json();
    location.href = `${lab.root}/class/${opened.code}/teach#${opened.teacher_token}`;
  });

  for (const place of document.querySelectorAll("[data-rooms-of]")) {
    const kind = place.dataset.roomsOf;
    if (byId("ended")) keepToken(kind, byId("ended").dataset.code, undefined);
    for (const [known] of Object.entries(tokens(kind)).filter(([, token]) => token).slice(-2)) {
      const href = `${lab.root}/class/${known}${kind === "teacher" ? "/teach" : ""}`;
      place.append(Object.assign(document.createElement("a"), { className: "button", href, textContent: `Back to room ${known}` }));
    }
  }

  const keptToken = () => tokens(role)[code];
  return Object.assign(room, { keptToken, send, sendInTurn, fields, say, follow, changeToken, leave, goOnToCase });
})();
