// Youju's chat bubble for any site:
//   <script src=".../widget.js" data-key data-knowledge data-product-id data-sku-id></script>
// Each question goes with the page's URL, productId and skuId as its context.
// This file only draws the bubble. The chat is fetched when a visitor first opens it.

(() => {
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const panelModule = new URL("static/__VERSION__/panel.js", script.src);

  // Important rules of :host win over the site's own, whatever those are.
  const STYLE = `
    :host { all: initial !important; position: fixed !important; z-index: 2147483000 !important; }
    :host::backdrop { display: none !important; }
    .bubble {
      position: fixed; right: 20px; bottom: 20px; display: grid; place-items: center; width: 56px; height: 56px;
      padding: 0; border: 0; border-radius: 28px 28px 8px; background: #176b57; box-shadow: 0 6px 20px #0004;
      cursor: pointer; transition: scale 0.15s;
    }
    .bubble:hover { scale: 1.06; }
    .bubble:disabled { opacity: 0.7; cursor: progress; }
    .bubble svg { width: 28px; fill: none; stroke: #fff; stroke-width: 1.8; stroke-linecap: round; }
    .unreached:empty { display: none; }
    .unreached {
      position: fixed; right: 20px; bottom: 88px; width: max-content; max-width: 240px; margin: 0; padding: 8px 12px;
      border-radius: 10px; background: #1f2422; color: #fff; font: 14px/1.5 system-ui, sans-serif;
    }
    @media print { .bubble { display: none; } }`;

  function drawing() {
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    svg.setAttribute("viewBox", "0 0 24 24");
    path.setAttribute("d", "M12 3.5a8.5 8.5 0 1 0 0 17h8.5V12A8.5 8.5 0 0 0 12 3.5M8.5 10h7M8.5 14h4.5");
    svg.append(path);
    return svg;
  }

  function mount() {
    if (document.querySelector("youju-widget")) return;
    const host = document.createElement("youju-widget");
    const root = host.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    root.adoptedStyleSheets = [sheet];

    const language = script.dataset.language || document.documentElement.lang || navigator.language;
    const bubble = Object.assign(document.createElement("button"), { type: "button", className: "bubble" });
    const [label, offline] = /^zh/i.test(language)
      ? ["在线问答", "连接不上服务，请检查网络后再点一次"]
      : ["Chat with us", "The chat cannot be reached. Check your connection and press again"];
    const notice = Object.assign(document.createElement("p"), { role: "alert", className: "unreached" });
    bubble.setAttribute("aria-label", label);
    bubble.setAttribute("aria-expanded", "false");
    bubble.append(drawing());

    let panel;
    bubble.addEventListener("click", async () => {
      bubble.disabled = !panel;
      notice.textContent = "";
      try {
        panel ??= (await import(panelModule.href)).createPanel({ root, bubble, language, options: script.dataset });
      } catch (error) {
        console.warn("Youju:", error);
        notice.textContent = offline;
        // A browser remembers that an address failed to load.
        panelModule.search = String(Date.now());
      }
      bubble.disabled = false;
      if (panel) panel.toggle();
      else bubble.focus();
    });
    bubble.addEventListener("blur", () => (notice.textContent = ""));
    root.append(bubble, notice);
    document.body.append(host);
    // In the top layer, "fixed" is relative to the window even where the body has a transform.
    host.popover = "manual";
    host.showPopover();
  }

  if (document.body) mount();
  else document.addEventListener("DOMContentLoaded", mount);
})();
