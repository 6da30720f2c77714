// A notebook's case: every tick goes into the address. "Nothing is wrong" and a tick rule each other out.
lab.on("change", "#builder input", (control) => {
  const isClean = (box) => box.name === "clean";
  if (control.type === "checkbox" && control.checked) {
    for (const box of control.form.querySelectorAll("[type=checkbox]")) if (isClean(box) !== isClean(control)) box.checked = false;
  }
  lab.address.go(new URLSearchParams(new FormData(control.form)));
});

// The column's picture lies below the list.
lab.on("click", ".pick input", (_, event) => event.detail && document.getElementById("look").scrollIntoView({ block: "nearest" }));
