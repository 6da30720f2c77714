// The phone: one seat for each browser, and a vote and contest settings that outlast a reload or a lost network.
(() => {
  const { room } = lab;
  const byId = (id) => document.getElementById(id);
  const joinForm = byId("join-room");

  // What is kept belongs to one seat, so that the next student at this browser starts afresh.
  const keep = (name, value) => lab.remember(name, { token: room.token, value });
  function kept(name) {
    const { token, value } = lab.recall(name, {});
    return token === room.token ? value : null;
  }

  function sit(token) {
    joinForm.hidden = true;
    room.follow(token);
    lab.challenges.sit(room.code, token);
    sendVote();
  }

  // Another tab may have joined or left.
  function followKeptSeat() {
    const token = room.keptToken();
    if (token === room.token) return;
    if (room.token) location.reload();
    else sit(token);
  }

  lab.on("submit", "#join-room", async (form, event) => {
    event.preventDefault();
    if (room.keptToken()) return followKeptSeat();
    const button = Object.assign(form.querySelector("button"), { disabled: true });
    const asked = room.fields(form);
    const response = await room.send(form, "POST", "students", asked);
    button.disabled = false;
    if (!response?.ok) return;
    const { token, nickname } = await response.json();
    if (nickname && nickname !== asked.nickname.trim().replace(/\s+/g, " ")) lab.notify(`That nickname is taken, so you are ${nickname}.`, "OK", null, 8);
    sit(token);
  });

  lab.on("click", "#leave button", () => {
    if (!confirm("Leave this seat? Its answers stay in the room, but nobody can come back to it.")) return;
    lab.challenges.leave();
    room.leave();
  });

  function showVote(vote, text) {
    const buttons = document.querySelectorAll(`.ballot[data-round="${vote.round}"] button`);
    for (const button of buttons) button.disabled = true;
    buttons[vote.option]?.classList.add("primary");
    if (buttons.length) byId("vote-state").textContent = text;
  }

  function showWaitingVote() {
    const vote = kept("vote");
    if (vote) showVote(vote, "Your vote is waiting to be sent. This phone keeps trying, even after a reload.");
  }

  let sending = false;
  async function sendVote() {
    const vote = kept("vote");
    if (!vote || sending) return;
    sending = true;
    const response = await room.send(byId("screen"), "POST", "votes", vote);
    sending = false;
    // Only an answer from the lab ends the wait. Without one, the sending was cancelled or the lab failed.
    if (!response || response.status >= 500) return setTimeout(sendVote, 3000);
    if (kept("vote")?.round !== vote.round) return sendVote();
    keep("vote", null);
    showVote(vote, response.ok ? "Your vote is in. Watch the teacher's screen." : "This vote was not counted.");
  }

  lab.on("click", "[data-option]", (button) => {
    keep("vote", { round: Number(button.parentElement.dataset.round), option: Number(button.dataset.option) });
    showWaitingVote();
    sendVote();
  });

  lab.on("change", "#entry", (form) => keep("entry", room.fields(form)));

  let restoredForm;
  function restoreEntry() {
    const [form, entry] = [byId("entry"), kept("entry")];
    if (form && entry && form !== restoredForm) {
      for (const box of form.elements.sensors) box.checked = entry.sensors.includes(box.value);
      form.elements.model.value = entry.model;
      form.elements.flexibility.value = form.querySelector("[data-shows]").textContent = entry.flexibility;
    }
    restoredForm = form;
  }

  // The same pipeline sent again at once, as by a double click, keeps its key and so counts as one try.
  const DOUBLE_CLICK_MS = 600;
  let key, triedAt;
  lab.on("submit", "#entry", async (form, event) => {
    event.preventDefault();
    if (!key || event.timeStamp - triedAt > DOUBLE_CLICK_MS) key = crypto.getRandomValues(new Uint32Array(2)).join("-");
    triedAt = event.timeStamp;
    const response = await room.sendInTurn(form, "POST", "entries", room.fields(form), { "Idempotency-Key": key });
    if (response?.ok) form.querySelector("output").textContent = `This try: ${(100 * (await response.json()).score).toFixed(1)}%`;
  });

  function offerEarlierWork() {
    const open = [...document.querySelectorAll("li:not(:has([data-counted])) > [data-challenge]")].map((link) => link.dataset.challenge);
    if (byId("earlier-work")) byId("earlier-work").hidden = !lab.challenges.unclaimed().some((key) => open.includes(key));
  }

  lab.on("click", "#earlier-work button", () => {
    lab.challenges.claimAll();
    offerEarlierWork();
  });

  document.addEventListener("htmx:after:swap", () => {
    // In a large room a dot stands for several students with one score.
    const { ownDot, ownScores = "" } = document.querySelector("[data-own-dot]")?.dataset ?? {};
    document.querySelectorAll("#cloud .swarm").forEach((row, index) => {
      const dot = row.querySelector(`.dot[data-number="${ownDot}"], .dot[data-score="${ownScores.split(" ")[index]}"]`);
      if (dot) row.appendChild(dot).classList.add("own");
    });
    const casePage = document.querySelector("a[data-case-page]")?.pathname;
    if (byId("unsent-work")) byId("unsent-work").hidden = !lab.recall("case-drafts", []).some(({ path }) => path === casePage);
    if (byId("answer-in") && byId("unsent-work")) byId("answer-in").hidden = !byId("unsent-work").hidden;
    showWaitingVote();
    restoreEntry();
    offerEarlierWork();
  });

  room.goOnToCase().then((isLeaving) => {
    if (isLeaving) return;
    addEventListener("storage", followKeptSeat);
    joinForm.hidden = false;
    followKeptSeat();
  });
})();
