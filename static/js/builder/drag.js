// Dragging. Sortable lifts a block and scrolls the page. One function says where it would land, for the line and the drop.
(() => {
  const NEAR_PIXELS = 140;
  const { items, add, move, remove } = lab.builder;
  const byId = (id) => document.getElementById(id);
  let drag = null;

  function isOver(element, margin = 0) {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return drag.x >= left - margin && drag.x <= right + margin && drag.y >= top - margin && drag.y <= bottom + margin;
  }

  // A slot (0 is above the first block), "bin", or null where a drop changes nothing.
  function landing() {
    const { from, y } = drag;
    if (drag.cancelled) return null;
    if (from >= 0 && isOver(byId("bin"))) return "bin";
    if (from < 0 && isOver(byId("palette"))) return null;
    if (!["data", "steps"].some((id) => isOver(byId(id), NEAR_PIXELS))) return null;
    // A block that is moved onto another goes past it. A new one takes the nearer edge.
    const slot = items().filter((item, index) => {
      const { top, bottom } = item.getBoundingClientRect();
      return y > (from < 0 || index === from ? (top + bottom) / 2 : index < from ? bottom : top);
    }).length;
    return from >= 0 && (slot === from || slot === from + 1) ? null : slot;
  }

  function showLanding() {
    const slot = drag && landing();
    items().forEach((item, index) => item.classList.toggle("drop-above", index === slot));
    byId("steps").classList.toggle("drop-last", slot === items().length);
    byId("bin").classList.toggle("over", slot === "bin");
  }

  function follow(event) {
    if (!drag) return;
    const pointer = event.changedTouches?.[0] ?? event;
    if ("clientX" in pointer) Object.assign(drag, { x: pointer.clientX, y: pointer.clientY });
    if (event.key === "Escape" || event.type.endsWith("cancel")) drag.cancelled = true;
    showLanding();
  }

  for (const type of ["pointermove", "pointerup", "pointercancel", "touchmove", "touchend", "touchcancel", "scroll", "keydown"]) {
    addEventListener(type, follow, { capture: true, passive: true });
  }

  function onChoose({ item }) {
    drag = { from: items().indexOf(item), x: NaN, y: NaN };
  }

  function onEnd({ item }) {
    const [slot, { from }] = [landing(), drag];
    drag = null;
    byId("bin").hidden = true;
    showLanding();
    // Sortable swallows the click that follows a drag. Where none comes, it would swallow the person's next one.
    setTimeout(() => document.dispatchEvent(new MouseEvent("click")));
    if (slot === "bin") remove(from);
    else if (slot !== null && from < 0) add(item.dataset.block, slot);
    else if (slot !== null) move(from, slot > from ? slot - 1 : slot);
  }

  function enableDragging() {
    const lifting = {
      sort: false,
      forceFallback: true,
      fallbackOnBody: true,
      fallbackTolerance: 4,
      onChoose,
      onStart: () => (byId("bin").hidden = drag.from < 0),
      onUnchoose: () => Sortable.active || (drag = null),
      onEnd,
    };
    // A finger on a title is scrolling the page. It drags by the handle, or after a rest on a palette's block.
    const scrolls = (event) => (event.pointerType === "touch" || event.touches) && !event.target.closest(".grip");
    const lists = [
      ...[...document.querySelectorAll("#steps")].map((list) => [list, { handle: ".grip, .step-title", filter: scrolls, preventOnFilter: false }]),
      ...[...document.querySelectorAll(".palette ul")].map((list) => [list, { delay: 180, delayOnTouchOnly: true }]),
    ];
    for (const [list, options] of lists) if (!Sortable.get(list)) Sortable.create(list, { ...lifting, ...options });
  }

  document.addEventListener("htmx:after:swap", enableDragging);
  enableDragging();
})();
