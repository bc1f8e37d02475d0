import js from "@eslint/js";

const readonly = (names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, "readonly"]));

// Listing only what the dashboard uses keeps a mistyped `name` or `event` an error.
const browser = `AbortController AbortSignal Blob Event EventTarget TextDecoderStream URL URLSearchParams
  addEventListener atob crypto document fetch getSelection history localStorage location matchMedia
  performance queueMicrotask scrollTo window`;

export default [
  js.configs.recommended,
  { languageOptions: { globals: readonly("setTimeout clearTimeout setInterval clearInterval") } },
  { files: ["daemon/web/assets/*.js"], languageOptions: { globals: readonly(browser) } },
];
