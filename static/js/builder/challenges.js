// Keeps mended challenges in this browser, and hands in those that a student mends while seated in a class room.
// Earlier ones may be another student's, so they wait to be claimed.
lab.challenges = (() => {
  const seat = () => lab.recall("seat", null);
  const solutions = () => lab.recall("solutions", {});

  function show() {
    const passed = document.querySelector("[data-mended]")?.dataset.mended;
    const mended = new Set(lab.recall("challenges", []));
    if (passed) {
      lab.remember("challenges", [...mended.add(passed)]);
      lab.remember("solutions", { ...solutions(), [passed]: JSON.parse(document.getElementById("builder").dataset.recipe) });
    }
    for (const tile of document.querySelectorAll("[data-challenge-tile]")) {
      tile.querySelector(".badge").hidden = !mended.has(tile.dataset.challengeTile);
    }
    claim(passed ? [passed] : []);
  }

  function note(list, challenges) {
    lab.remember("seat", { ...seat(), [list]: [...new Set([...(seat()[list] ?? []), ...challenges])] });
  }

  function claim(challenges) {
    if (!seat()) return;
    if (challenges.length) note("claimed", challenges);
    report();
  }

  // The room runs each solution itself, so a claim alone counts for nothing.
  async function report() {
    const { code, token, claimed = [], reported = [] } = seat();
    for (const challenge of claimed.filter((one) => !reported.includes(one))) {
      const response = await fetch(`${lab.root}/api/v1/rooms/${code}/challenges`, {
        method: "POST",
        headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}` },
        body: JSON.stringify({ challenge, recipe: solutions()[challenge] }),
      }).catch(() => null);
      if (!response || response.status >= 500 || seat()?.token !== token) return;
      // A refused solution may yet be replaced by one that passes.
      if (response.ok) note("reported", [challenge]);
      else lab.remember("seat", { ...seat(), claimed: seat().claimed.filter((one) => one !== challenge) });
    }
  }

  function unclaimed() {
    const { claimed = [], reported = [] } = seat() ?? {};
    return Object.keys(solutions()).filter((one) => !claimed.includes(one) && !reported.includes(one));
  }

  document.addEventListener("htmx:after:swap", show);
  show();
  return {
    sit: (code, token) => seat()?.token === token || lab.remember("seat", { code, token }),
    leave: () => lab.remember("seat", null),
    unclaimed,
    claimAll: () => claim(unclaimed()),
  };
})();
