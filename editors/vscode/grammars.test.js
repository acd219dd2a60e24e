// Runs the grammars through the engine that VS Code uses.

const assert = require("node:assert");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const { grammars, languages } = require("./package.json").contributes;

const engine = fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const registry = new textmate.Registry({
  onigLib: oniguruma.loadWASM(engine).then(() => oniguruma),
  loadGrammar: async (scope) => require(grammars.find((it) => it.scopeName === scope).path),
});

/** The innermost scope of each piece of a text, and whether a comment or a string is left open. */
async function scopes(language, text) {
  const grammar = await registry.loadGrammar(`source.${language}`);
  const found = new Map();
  let state = textmate.INITIAL;
  for (const line of text.split("\n")) {
    const result = grammar.tokenizeLine(line, state);
    result.tokens.forEach((it) => found.set(line.slice(it.startIndex, it.endIndex).trim(), it.scopes.at(-1)));
    state = result.ruleStack;
  }
  return { found, isOpen: state.depth > 1 };
}

const CASES = {
  agentspeak: [
    '@p +!order(Item) : not sold(1.5) <- .print("a // b"); math.abs(X). // done',
    { order: "entity.name.function", Item: "variable", not: "keyword", 1.5: "constant.numeric", ".print": "support" },
    { "a // b": "string", "math.abs": "support", "// done": "comment", "@p": "entity.name.tag", sold: "meta.atom" },
  ],
  bspl: [
    "Sale { roles B, S # two\n Buyer -> Seller: offer[out ID key] }",
    { Sale: "entity.name.type", roles: "keyword", Buyer: "entity.name.class", offer: "entity.name.function" },
    { out: "storage", ID: "variable", "# two": "comment" },
  ],
  cupid: [
    "commitment Pay B to S create offer discharge pay[, violated Ship + 5s]",
    { Pay: "entity.name.type", create: "keyword", violated: "storage", "5s": "constant.numeric" },
  ],
  "ragent-scenario": [
    ":test it's sold\nseller: !sell(X)\n:expect buyer: paid",
    { "it's sold": "string", seller: "entity.name.class", sell: "entity.name.function", ":expect": "keyword" },
  ],
};

for (const [language, [text, ...expected]] of Object.entries(CASES)) {
  test(`${language} is coloured`, async () => {
    const { found } = await scopes(language, text);
    for (const [piece, scope] of expected.flatMap(Object.entries)) {
      assert.ok(found.get(piece)?.startsWith(scope), `${piece} is ${found.get(piece)}`);
    }
  });
}

test("no example ends inside a comment or a string", async () => {
  const folder = path.join(__dirname, "../../agents");
  const files = fs.readdirSync(folder, { recursive: true });
  for (const { id, extensions } of languages) {
    const own = files.filter((file) => extensions.includes(path.extname(file)));
    assert.ok(own.length > 0, id);
    for (const file of own) {
      assert.ok(!(await scopes(id, fs.readFileSync(path.join(folder, file), "utf8"))).isOpen, file);
    }
  }
});
