// The homework pages work without this. It adds local times, a running total, and a way back to earlier assignments.
(() => {
  const REFRESH_MS = 4000;
  const all = (selector) => document.querySelectorAll(selector);
  const inOwnZone = new Intl.DateTimeFormat("en-GB", {
    weekday: "short", day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  });

  function showTimes() {
    // A line may break after a hyphen, which would part "GMT-" from its hours.
    for (const time of all("time[datetime]")) time.textContent = inOwnZone.format(new Date(time.dateTime)).replace("-", "−");
  }
  showTimes();
  document.addEventListener("htmx:after:swap", showTimes);

  for (const zone of all("[data-zone]")) zone.textContent = inOwnZone.resolvedOptions().timeZone.replaceAll("_", " ");
  for (const field of all("[name=zone]")) field.value = inOwnZone.resolvedOptions().timeZone;
  for (const field of all("[data-utc]")) {
    const moment = new Date(`${field.defaultValue}Z`);
    field.value = new Date(moment - 60_000 * moment.getTimezoneOffset()).toISOString().slice(0, 16);
  }

  lab.on("submit", "form[method=post]:is([data-once], [data-confirm])", (form, event) => {
    if (form.dataset.sent || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
    // The offset is that of the chosen day, which a change of the clocks may make differ from today's.
    for (const field of form.querySelectorAll("[type=datetime-local]")) {
      form.elements[`${field.name}-offset`].value = -new Date(field.value).getTimezoneOffset() || 0;
    }
    if (form.dataset.forget) keep(form.dataset.forget, form.dataset.code, undefined);
    form.dataset.sent = "true";
    setTimeout(() => delete form.dataset.sent, REFRESH_MS);
  });

  function showPicked() {
    let [items, points] = [0, 0];
    for (const pick of all("[data-pick]")) {
      const times = Number(pick.type === "checkbox" ? pick.checked : pick.value);
      items += times;
      points += times * (Number(pick.form.elements[`${pick.name}-points`].value.replace(",", ".")) || 0);
    }
    const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
    document.getElementById("picked").textContent = `${plural(items, "item")}, ${plural(Number(points.toFixed(2)), "point")}`;
  }
  if (document.getElementById("picked")) {
    lab.on("input", "form", showPicked);
    addEventListener("pageshow", showPicked);
  }

  // Only codes and titles are kept here. The token is in a cookie that no script can read.
  const keep = (pages, code, title) => lab.remember(`${pages}-assignments`, { ...lab.recall(`${pages}-assignments`, {}), [code]: title });
  for (const { dataset } of all("[data-remember]")) keep(dataset.remember, dataset.code, dataset.title);
  for (const { dataset } of all("[data-gone]")) keep(dataset.gone, dataset.code, undefined);

  function offer(place, titles, addressOf) {
    for (const [key, textContent] of Object.entries(titles).filter(([, title]) => title).reverse()) {
      place.append(Object.assign(document.createElement("a"), { className: "button own-text", href: lab.root + addressOf(encodeURIComponent(key)), textContent }));
      place.closest("[hidden]")?.removeAttribute("hidden");
    }
  }
  for (const section of all("[data-remembered]")) {
    const pages = section.dataset.remembered;
    offer(section.querySelector(".actions"), lab.recall(`${pages}-assignments`, {}), (code) => `/${pages}/${code}`);
  }
  for (const place of all("[data-courses]")) {
    const form = place.dataset.courses.slice(lab.root.length);
    offer(place, lab.recall("courses", {}), (id) => `${form}${form.includes("?") ? "&" : "?"}course=${id}#set-homework`);
  }

  // A mend that is not yet handed in outlives a reload, or a look at the lesson. Only this tab keeps it.
  for (const source of all("[data-draft] textarea[name=source]")) {
    const { form } = source, key = `leaklab-draft ${location.pathname} ${source.closest("[data-draft]").dataset.draft}`;
    try {
      const kept = new URLSearchParams(sessionStorage.getItem(key) ?? "");
      if (kept.has("source")) {
        for (const box of form.querySelectorAll("[name=line]")) box.checked = kept.getAll("line").includes(box.value);
        source.value = kept.get("source");
        addEventListener("load", () => source.dispatchEvent(new Event("input", { bubbles: true })));
      }
      form.addEventListener("input", () => sessionStorage.setItem(key, new URLSearchParams(new FormData(form))));
    } catch {
      // The browser keeps nothing, and the form still works.
    }
  }

  // A mark that is still to come is fetched, unless the reader has started on something else.
  if (document.querySelector("[data-refresh]")) {
    const timer = setTimeout(() => location.reload(), REFRESH_MS);
    document.addEventListener("input", (event) => event.isTrusted && clearTimeout(timer));
  }
})();
