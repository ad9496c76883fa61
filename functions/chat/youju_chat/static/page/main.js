// Starts the page: signs in, builds the views, and shows the one that the address names.

import { Api } from "../common/api.js";
import { failure, loading } from "../common/controls.js";
import { fill } from "../common/dom.js";
import { ChatView } from "./chat/chat.js";
import { signIn } from "./shell/entrance.js";
import { LibraryView } from "./library/library.js";
import { applyPreferences } from "./shell/preferences.js";
import { SearchView } from "./search/search.js";
import { Selection } from "./picker/selection.js";
import { SessionList } from "./chat/sessions.js";
import { Shell } from "./shell/shell.js";
import { styles } from "./styles.js";
import { UsageView } from "./reports/usage.js";
import { Viewer } from "./viewer/viewer.js";

async function start() {
  fill(document.body, loading());
  const { key, config } = await signIn();
  // A key that is revoked while the page is open is asked for again, as on a first visit.
  const api = new Api(key, () => location.reload());
  const selection = new Selection(api, config);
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
document.adoptedStyleSheets = styles;
await start().catch((error) =>
  fill(
    document.body,
    failure(error, () => location.reload()),
  ),
);
