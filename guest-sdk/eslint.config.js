import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(js.configs.recommended, typescript.configs.recommendedTypeChecked, {
  languageOptions: {
    parserOptions: { project: "tsconfig.json", tsconfigRootDir: import.meta.dirname },
  },
  // tsc checks names, and knows the browser's.
  rules: { "no-undef": "off" },
});
