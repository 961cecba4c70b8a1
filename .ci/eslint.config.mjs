// For the report's scripts, joined as the page joins them.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: { eqeqeq: ["error", "smart"], "prefer-const": "error", "no-var": "error", complexity: ["error", 15] },
  },
];
