// What the class pages share: a room's token in this browser, requests to its API, and the screen that follows it.
lab.room = (() => {
  const byId = (id) => document.getElementById(id);
  const { code, role } = byId("room")?.dataset ?? {};
  const tokens = (kind) => lab.recall(`${kind}-tokens`, {});
  const keepToken = (kind, room, value) => lab.remember(`${kind}-tokens`, { ...tokens(kind), [room]: value });
  const room = { code, token: undefined };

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

  function follow(token) {
    keepToken(role, code, (room.token = token));
    // The picture that everyone shares and this screen's own part each come only when they change.
    const parts = { common: "", room: "" };
    lab.follow(`${lab.root}/class/${code}/screen`, token, {
      onEvent(name, html) {
        say("");
        parts[name] = name === "room" ? html || parts.room : html;
        const text = parts.room.replace("<!--common-->", () => parts.common);
        if (name === "room") htmx.swap({ text, target: byId("screen"), sourceElement: byId("screen"), swap: "innerMorph" });
      },
      onLost: () => say("The connection is lost. Reconnecting… Every answer so far is kept."),
      // The reloaded page says how the room ended, or offers to join it again.
      onRefused: () => changeToken(undefined),
    });
  }

  function changeToken(token) {
    keepToken(role, code, token);
    location.reload();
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

  return Object.assign(room, { keptToken: () => tokens(role)[code], send, sendInTurn, fields, say, follow, changeToken });
})();
