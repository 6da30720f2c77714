// Starts Swagger UI from a file, so that the page needs no inline script.
const dark = matchMedia("(prefers-color-scheme: dark)");
const followScheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followScheme);
followScheme();

const api = document.getElementById("api");
SwaggerUIBundle({
  url: api.dataset.schema,
  domNode: api,
  deepLinking: false,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
  // Its colours are too faint to read.
  syntaxHighlight: false,
});

// Swagger UI leaves some controls without a name, and its scrolling boxes out of a keyboard's reach.
const MISSING = [
  [".copy-to-clipboard > button", "aria-label", "Copy"],
  ["textarea", "aria-label", "Request body"],
  ["pre", "tabindex", "0"],
];
new MutationObserver(() => {
  for (const [selector, name, value] of MISSING) {
    for (const part of api.querySelectorAll(`${selector}:not([${name}])`)) part.setAttribute(name, value);
  }
}).observe(api, { childList: true, subtree: true });
