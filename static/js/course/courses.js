// A teacher's courses: remembers those that this browser has opened, and opens a room with one.
(() => {
  const byId = (id) => document.getElementById(id);
  const known = () => lab.recall("courses", {});
  const { id, title } = byId("course")?.dataset ?? {};
  const forget = (gone) => lab.remember("courses", Object.fromEntries(Object.entries(known()).filter(([one]) => one !== gone)));
  if (id) lab.remember("courses", { ...known(), [id]: title });

  const list = byId("your-courses");
  for (const [one, textContent] of list ? Object.entries(known()).reverse() : []) {
    const item = list.querySelector("ul").appendChild(document.createElement("li"));
    item.append(Object.assign(document.createElement("a"), { href: `${lab.root}/courses/${one}`, textContent }));
    list.hidden = false;
  }

  for (const [code, textContent] of id ? Object.entries(lab.recall("teach-assignments", {})).filter(([, name]) => name).reverse() : []) {
    const href = `${lab.root}/teach/${encodeURIComponent(code)}/set?course=${id}`;
    byId("for-a-class").append(Object.assign(document.createElement("a"), { className: "button own-text", href, textContent }));
    byId("for-a-class").hidden = false;
  }

  lab.on("change", "#file", (input) => {
    const most = Number(input.dataset.mostBytes);
    if (!(input.files[0]?.size > most)) return;
    input.value = "";
    lab.notify(`The file is larger than the limit of ${most / 2 ** 20} MB. Use smaller tables.`);
  });

  // A browser refuses to send a file that was saved again since it was chosen.
  document.addEventListener("htmx:after:swap", () => {
    if (!byId("file")) return;
    byId("file").value = "";
    scrollTo(0, 0);
  });

  lab.on("submit", "#delete-course", (_, event) => {
    if (confirm("Delete this course and its tables? This cannot be undone. Rooms and homework keep their copies.")) forget(id);
    else event.preventDefault();
  });

  lab.on("submit", "#room-with-course", async (form, event) => {
    event.preventDefault();
    const body = JSON.stringify({ course: id, key: form.elements.key?.value });
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    const answer = await lab.fetch(`${lab.root}/api/v1/rooms`, request).then((response) => response.json(), () => null).catch(() => null);
    if (answer?.code) location.href = `${lab.root}/class/${answer.code}/teach#${answer.teacher_token}`;
    else Object.assign(form.querySelector(".error"), { hidden: false, textContent: answer?.detail ?? "That did not reach the lab. Check your connection and try again." });
  });
})();
