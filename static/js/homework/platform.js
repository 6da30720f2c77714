// Hands the browser back to Moodle or Canvas.
(() => {
  const close = () => (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
  document.getElementById("to-the-platform")?.submit();
  if (document.querySelector("[data-registered]")) close();
  lab.on("click", "#done", close);
})();
