// Bundles the page, the widget and the sample shop into youju_chat/static/, since on Lambda each file is an invocation.
// The bundles are committed, so that installing Youju needs no Node. With --check, this only fails if one is stale.

import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build, transform } from "esbuild";

const checking = process.argv.includes("--check");

/** Not every browser can import a style sheet, so each becomes a module that constructs it. */
const styleSheets = {
  name: "style-sheets",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(await readFile(path), {
        loader: "css",
        charset: "utf8",
        minifyWhitespace: true,
      });
      const sheet = `const sheet = new CSSStyleSheet(); sheet.replaceSync(${JSON.stringify(code)});`;
      return { contents: `${sheet} export default sheet;` };
    }),
};

const { outputFiles = [] } = await build({
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: { page: "page/main.js", panel: "widget/panel.js", shop: "shop/shop.js", widget: "widget/loader.js" },
  outdir: "../youju_chat/static",
  banner: { js: "// Built from functions/chat/web/ by `make page`." },
  bundle: true,
  format: "esm",
  target: "es2022",
  charset: "utf8",
  minify: true,
  plugins: [styleSheets],
  write: !checking,
});

for (const { path, text } of outputFiles) {
  if (text === (await readFile(path, "utf8"))) continue;
  console.error(`${path} is stale. Run: make page`);
  process.exitCode = 1;
}
