// `make lint` runs ESLint with this file, and with the packages of testdata/node.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: [".cache", "bin", "dist", "internal/view/page/uplot"] },
  js.configs.recommended,
  // Playwright wants {} for a test that takes no fixture.
  { rules: { "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }] } },
  { ignores: ["internal/view/page"], languageOptions: { globals: globals.node } },
  { files: ["bench/**/*.js", "test/**/*.js", "testdata/**/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.browser } },
  { files: ["deploy/action/*.js"], languageOptions: { sourceType: "commonjs" } },
  // The page's scripts share one scope, in which the type checker finds what is undefined.
  {
    files: ["internal/view/page/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
