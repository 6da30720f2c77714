// The projector: its panels, the way that the teacher has picked, the answers as a file, and the teacher's link.
(() => {
  const { room } = lab;
  const byId = (id) => document.getElementById(id);
  const SCREEN_LAG_MS = 5000;

  function open(panel) {
    byId("room").dataset.panel = panel;
    for (const button of byId("panels").children) button.setAttribute("aria-pressed", button.dataset.opens === panel);
    scrollTo(0, 0);
  }

  lab.on("click", "[data-opens]", (button) => open(button.dataset.opens));
  document.addEventListener("room:started", () => {
    open("stage");
    byId("panels").firstElementChild.focus();
  });

  // Until the screen shows the way that was picked, anything else in the room would redraw it with the one before.
  let picked = null;
  function showWay() {
    const radios = [...document.querySelectorAll("#ways [type=radio]")];
    const isPicked = (radio) => picked.way[radio.name] === radio.value;
    if (picked?.stored && radios.every((radio) => radio.defaultChecked === isPicked(radio))) picked = null;
    for (const radio of radios) radio.checked = picked ? isPicked(radio) : radio.defaultChecked;
  }

  lab.on("change", "#ways", async (form) => {
    const pick = (picked = { way: room.fields(form), stored: false });
    pick.stored = (await room.sendInTurn(form, "PUT", "activity", pick.way))?.ok;
    showWay();
    // It was refused, or another of the teacher's devices has had the last word.
    setTimeout(() => {
      if (picked === pick) picked = null;
      showWay();
    }, pick.stored ? SCREEN_LAG_MS : 0);
  });
  document.addEventListener("htmx:after:swap", showWay);

  lab.on("submit", "#typed-question", async (form, event) => {
    event.preventDefault();
    const { text, options: lines, answer: letter } = room.fields(form);
    const options = lines.split("\n").map((line) => line.trim()).filter(Boolean);
    const letters = "ABCDEFGH".slice(0, options.length);
    const answer = letter.trim() ? letters.indexOf(letter.toUpperCase()) : null;
    const refuse = (textContent) => Object.assign(form.querySelector("[data-error]"), { hidden: false, textContent });
    if (options.length < 2 || options.length > 8) return refuse("Give two to eight options, one on each line.");
    if (answer < 0) return refuse(`The right option's letter must be from A to ${letters.at(-1)}.`);
    const question = document.querySelector("[data-leaving]")?.dataset.leaving;
    if (question && !confirm(question)) return;
    if (!(await room.sendInTurn(form, "PUT", "activity", { kind: "predict", typed: { text, options, answer } }))?.ok) return;
    form.reset();
    document.dispatchEvent(new Event("room:started"));
  });

  function download(name, type, ...parts) {
    const href = URL.createObjectURL(new Blob(parts, { type }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
  }

  lab.on("click", "#export", async (button) => {
    const response = await room.send(button, "GET", "export.csv");
    // The mark at the start tells Excel that nicknames are UTF-8.
    if (response?.ok) download(`room-${room.code}.csv`, "text/csv", "\ufeff", await response.text());
  });

  // The whole room can see this screen, so the link is never shown.
  lab.on("click", "#teacher-link", async (button) => {
    const link = `${byId("room").dataset.address}/class/${room.code}/teach#${room.token}`;
    if (await lab.copy(link, button)) return lab.notify("The teacher's link is copied. Paste it only where the room cannot see.");
    download(`teacher-link-${room.code}.txt`, "text/plain", link);
    lab.notify("This browser would not copy the link, so it was saved as a file.");
  });

  function present(token) {
    byId("panels").hidden = false;
    room.say("");
    room.follow(token);
  }

  async function isTeachers(token) {
    const response = await lab.fetch(`${lab.root}/api/v1/rooms/${room.code}`, { headers: { Authorization: `Bearer ${token}` } });
    return Boolean((await response.json()).roster);
  }

  // The token arrives in the link, and must not stay on a projected address bar.
  async function readLink() {
    const token = location.hash.slice(1);
    if (!/^[\w-]{12,}$/.test(token)) return;
    history.replaceState(null, "", location.pathname + location.search);
    if (token === room.token) return lab.notify("This tab already controls the room.", "OK", null, 8);
    // Checked first, so that a link that was cut short cannot replace a token that works.
    if (!(await isTeachers(token))) lab.notify("That is not this room's teacher link. It may have been cut short: copy it again.");
    else if (room.token) room.changeToken(token);
    else present(token);
  }

  room.goOnToCase().then((isLeaving) => {
    if (isLeaving) return;
    addEventListener("hashchange", readLink);
    if (room.keptToken()) present(room.keptToken());
    readLink().finally(() => room.token || room.say("This browser does not control this room. Open the teacher's link, or open a new room."));
  });
})();
