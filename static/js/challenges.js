// Keeps mended challenges in this browser, and tells the class room that the student has joined, if any.
(() => {
  function show() {
    const passed = document.querySelector("[data-mended]");
    const mended = new Set(lab.recall("challenges", []));
    if (passed) {
      lab.remember("challenges", [...mended.add(passed.dataset.mended)]);
      const recipe = JSON.parse(document.getElementById("builder").dataset.recipe);
      lab.remember("solutions", { ...lab.recall("solutions", {}), [passed.dataset.mended]: recipe });
    }
    for (const tile of document.querySelectorAll("[data-challenge-tile]")) {
      tile.querySelector(".badge").hidden = !mended.has(tile.dataset.challengeTile);
    }
    report();
  }

  // The room runs each solution itself, so a claim alone counts for nothing.
  async function report() {
    const seat = lab.recall("seat", null);
    for (const [challenge, recipe] of Object.entries(seat ? lab.recall("solutions", {}) : {})) {
      if (seat.reported?.includes(challenge)) continue;
      const response = await fetch(`${lab.root}/api/v1/rooms/${seat.code}/challenges`, {
        method: "POST",
        headers: { "Content-Type": "application/json", Authorization: `Bearer ${seat.token}` },
        body: JSON.stringify({ challenge, recipe }),
      }).catch(() => null);
      if (!response || response.status >= 500) return;
      lab.remember("seat", Object.assign(seat, { reported: [...(seat.reported ?? []), challenge] }));
    }
  }

  document.addEventListener("htmx:after:swap", show);
  show();
})();
