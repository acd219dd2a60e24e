// The scripts share one scope, which only `tsc` sees whole. So it finds the undefined names.
const js = require("@eslint/js");

const rules = { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] };
module.exports = [js.configs.recommended, { languageOptions: { sourceType: "script" }, rules }];
