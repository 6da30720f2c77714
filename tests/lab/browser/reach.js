// The controls that a person cannot scroll to and press, each with what is in its way, and text that is cut off.
() => {
  const CONTROLS = "a[href], button, input, select, textarea, summary, [data-grip], svg[data-picks], [data-drag] .area";
  const SCROLL_STEP = 24;
  const name = (element) =>
    element ? `<${element.localName}#${element.id}> ${(element.ariaLabel ?? element.textContent).trim().slice(0, 40)}` : "the edge of the screen";
  const ancestors = (element) => (element.parentElement ? [element.parentElement, ...ancestors(element.parentElement)] : []);

  // What is meant for screen readers or the keyboard alone is pressed through its label, if at all.
  const target = (control) => (control.closest(".visually-hidden, .skip") ? control.labels?.[0] : control);

  function atItsMiddle(control) {
    const box = control.getClientRects()[0];
    return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  }

  // A script can scroll a box that hides its overflow. A person cannot.
  function scrollTowards(control, block) {
    control.scrollIntoView({ block, inline: "center", behavior: "instant" });
    for (const box of ancestors(control).filter((one) => one.scrollTop || one.scrollLeft)) {
      const { overflowX, overflowY } = getComputedStyle(box);
      if (overflowX === "hidden") box.scrollLeft = 0;
      if (overflowY === "hidden") box.scrollTop = 0;
    }
  }

  function canBeHit(control) {
    const isHit = () => {
      const top = atItsMiddle(control);
      return control.contains(top) || top?.closest("label")?.control === control;
    };
    for (const block of ["center", "start", "end"]) {
      scrollTowards(control, block);
      if (isHit()) return true;
    }
    // Sticky things cover and uncover each other as the page moves.
    scrollTowards(control, "center");
    for (let top = 0; top < document.documentElement.scrollHeight; top += SCROLL_STEP) {
      scrollTo({ top, behavior: "instant" });
      if (isHit()) return true;
    }
    scrollTowards(control, "center");
    return false;
  }

  // A box may scroll if it shows that there is more. On a laptop, a lab's tables must fit.
  function cutText(box) {
    const style = getComputedStyle(box);
    const cuts = (overflow, excess) => overflow !== "visible" && excess > 1;
    const [across, down] = [cuts(style.overflowX, box.scrollWidth - box.clientWidth), cuts(style.overflowY, box.scrollHeight - box.clientHeight)];
    if ((!across && !down) || box.clientWidth <= 1 || !box.innerText?.trim() || style.textOverflow === "ellipsis") return [];
    const showsMore = style.backgroundAttachment.includes("local") || getComputedStyle(box, "::after").position === "sticky";
    if (!showsMore) return [`${name(box)} is cut off, with no sign of more`];
    return across && innerWidth > 1000 && box.matches("#lab .scroll") ? [`${name(box)} is cut off at its side`] : [];
  }

  for (const fold of document.querySelectorAll("details")) fold.open = true;
  const shown = [...document.querySelectorAll(CONTROLS)]
    .map(target)
    .filter((control) => control?.checkVisibility({ visibilityProperty: true }) && control.getClientRects().length);
  const faults = shown.flatMap((control) => (canBeHit(control) ? [] : [`${name(control)} is behind ${name(atItsMiddle(control))}`]));
  faults.push(...[...document.querySelectorAll("main :not(select, textarea, .api *)")].flatMap(cutText));
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push(`the page is ${scrollWidth - clientWidth} px wider than the screen`);
  return { controls: shown.length, faults };
}
