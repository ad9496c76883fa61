// Starts the page: signs in, builds the views, and shows the one that the address names.

import { Api } from "../common/api.js";
import { failure, loading } from "../common/controls.js";
import { fill } from "../common/dom.js";
import { adoptStyles } from "../common/styles.js";
import { ChatView } from "./chat.js";
import { signIn } from "./key.js";
import { LibraryView } from "./library.js";
import { applyPreferences } from "./preferences.js";
import { SearchView } from "./search.js";
import { Selection } from "./selection.js";
import { SessionList } from "./sessions.js";
import { Shell } from "./shell.js";
import { UsageView } from "./usage.js";
import { Viewer } from "./viewer.js";

const STYLES = ["shell", "parts", "key", "chat", "picker", "search", "library", "usage", "viewer"];

async function start() {
  fill(document.body, loading());
  const { key, config } = await signIn();
  // A key that is revoked while the page is open is asked for again, as on a first visit.
  const api = new Api(key, () => location.reload());
  const selection = new Selection(api, config.limits.knowledge_bases);
  await selection.refresh();
  selection.choose(new URLSearchParams(location.search).getAll("knowledge"));

  const viewer = new Viewer(api, config.caller);
  const sessions = new SessionList(api, config.caller);
  const parts = { api, config, selection, viewer, sessions };
  const views = {
    chat: new ChatView(parts),
    search: new SearchView(parts),
    library: new LibraryView(parts),
    ...(config.caller.role === "admin" && { usage: new UsageView(parts) }),
  };
  new Shell({ ...parts, views }).mount();
}

applyPreferences();
const styles = STYLES.map((name) => new URL(`styles/${name}.css`, import.meta.url));
await adoptStyles(document, styles);
await start().catch((error) =>
  fill(
    document.body,
    failure(error, () => location.reload()),
  ),
);
