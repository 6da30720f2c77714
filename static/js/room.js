// The class pages: opens or joins a room, keeps its token in this browser, and sends what is pressed to the API.
(() => {
  const byId = (id) => document.getElementById(id);
  const { code, role } = byId("room")?.dataset ?? {};
  const tokens = (kind) => lab.recall(`${kind}-tokens`, {});
  const keepToken = (kind, room, value) => lab.remember(`${kind}-tokens`, { ...tokens(kind), [room]: value });
  let token = role && tokens(role)[code];

  // Resolves to the response, or shows why there is none.
  async function send(source, method, path, body) {
    const place = source.querySelector("[data-error]");
    if (place) place.hidden = true;
    const response = await lab
      .fetch(`${lab.root}/api/v1/rooms${path}`, {
        method,
        headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
        body: body && JSON.stringify(body),
        repeatable: source.matches("[data-repeatable]"),
      })
      .catch(() => null);
    if (response?.ok) return response;
    const problem = await response?.json().catch(() => null);
    const message = problem?.detail ?? "That did not reach the lab. Check your connection and try again.";
    if (place) Object.assign(place, { hidden: false, textContent: message });
    else lab.notify(message);
    return null;
  }

  function fields(form) {
    const data = new FormData(form);
    const lists = [...form.querySelectorAll("[type=checkbox]")].map((box) => [box.name, data.getAll(box.name)]);
    return Object.fromEntries([...data, ...lists]);
  }

  // One at a time, so that the teacher's last click is also the server's last word.
  let queue = Promise.resolve();
  function act(source, body) {
    const [method, path] = source.dataset.send.split(" ");
    queue = queue.then(async () => {
      const response = await send(source, method, `/${code}${path ? `/${path}` : ""}`, body);
      if (response && source.id === "entry") {
        source.querySelector("output").textContent = `This try: ${(100 * (await response.json()).score).toFixed(1)}%`;
      }
    }).catch(() => {});
  }

  function say(text) {
    Object.assign(byId("connection"), { hidden: !text, textContent: text });
  }

  function follow() {
    if (role === "student") lab.remember("seat", { ...(lab.recall("seat", {}).token === token && lab.recall("seat")), code, token });
    else byId("desk").hidden = false;
    lab.follow(`${lab.root}/class/${code}/screen`, token, {
      onEvent(name, html) {
        say("");
        if (name === "room") htmx.swap({ text: html, target: byId("screen"), sourceElement: byId("screen"), swap: "innerMorph" });
      },
      onLost: () => say("The connection is lost. Reconnecting… Every answer so far is kept."),
      // The reloaded page says that the room is gone, or offers to join it again.
      onRefused() {
        keepToken(role, code, undefined);
        location.reload();
      },
    });
  }

  lab.on("submit", "#open-room", async (form, event) => {
    event.preventDefault();
    const room = await (await send(form, "POST", "", fields(form)))?.json();
    if (room) location.href = `${lab.root}/class/${room.code}/teach#${room.teacher_token}`;
  });

  lab.on("submit", "#join-room", async (form, event) => {
    event.preventDefault();
    const button = Object.assign(form.querySelector("button"), { disabled: true });
    const seat = await (await send(form, "POST", `/${code}/students`, fields(form)))?.json();
    button.disabled = false;
    if (!seat) return;
    keepToken(role, code, (token = seat.token));
    form.hidden = true;
    follow();
  });

  lab.on("submit", "form[data-send]", (form, event) => {
    event.preventDefault();
    act(form, fields(form));
  });
  lab.on("change", "form[data-at-once]", (form) => act(form, fields(form)));
  lab.on("click", "button[data-send]", (button) => {
    const { confirm: question, confirmIf = "body", body } = button.dataset;
    if (!question || !document.querySelector(confirmIf) || confirm(question)) act(button, body && JSON.parse(body));
  });

  lab.on("click", "#export", async (button) => {
    const response = await send(button, "GET", `/${code}/export.csv`);
    // The mark at the start tells Excel that nicknames are UTF-8.
    const href = response && URL.createObjectURL(new Blob(["\ufeff", await response.text()], { type: "text/csv" }));
    if (href) Object.assign(document.createElement("a"), { href, download: `room-${code}.csv` }).click();
  });

  let shownStage;
  document.addEventListener("htmx:after:swap", () => {
    // The button that started this may be far down the page, and the hall should see the stage.
    const stage = document.querySelector("[data-stage]")?.dataset.stage;
    if (stage !== shownStage) scrollTo(0, 0);
    shownStage = stage;
    const own = document.querySelector("[data-own-dot]")?.dataset.ownDot;
    document.querySelectorAll(`.dot[data-number="${own}"]`).forEach((dot) => dot.parentNode.appendChild(dot).classList.add("own"));
    if (byId("teacher-link")) byId("teacher-link").dataset.copyLink = `${location.href}#${token}`;
  });

  if (role === "teacher" && location.hash.length > 20) {
    // The token arrives in the link, and must not stay on a projected address bar.
    keepToken(role, code, (token = location.hash.slice(1)));
    history.replaceState(null, "", location.pathname + location.search);
  }
  if (token) follow();
  else if (role === "student") byId("join-room").hidden = false;
  else if (role) say("This browser does not hold this room's teacher token. Open the teacher's link, or open a new room.");
  for (const place of document.querySelectorAll("[data-rooms-of]")) {
    const kind = place.dataset.roomsOf;
    for (const room of Object.keys(tokens(kind)).slice(-2)) {
      const href = `${lab.root}/class/${room}${kind === "teacher" ? "/teach" : ""}`;
      place.append(Object.assign(document.createElement("a"), { className: "button", href, textContent: `Back to room ${room}` }));
    }
  }
})();
