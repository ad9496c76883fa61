// Starts the page: signs in, builds the views, and shows the one that the address names.

import { failure, loading, waitNotice } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { AssistantsView } from "./assistants/assistants.js";
import { ChatView } from "./chat/chat.js";
import { enter } from "./shell/entrance.js";
import { LibraryView } from "./library/library.js";
import { applyPreferences } from "./shell/preferences.js";
import { ConversationsView } from "./search/conversations.js";
import { SearchView } from "./search/search.js";
import { Selection } from "./picker/selection.js";
import { SessionList } from "./chat/sessions.js";
import { Shell } from "./shell/shell.js";
import { styles } from "./styles.js";
import { KeysView } from "./keys/keys.js";
import { InsightsView } from "./reports/insights.js";
import { ModelView } from "./model/model.js";
import { UsageView } from "./reports/usage.js";
import { Viewer } from "./viewer/viewer.js";

const root = el("div.shell");
const notice = waitNotice();

async function start() {
  fill(root, loading());
  const { api, config } = await enter(root, notice.show);
  const selection = new Selection(api, config);
  const viewer = new Viewer(api, config.caller);
  const sessions = new SessionList(api, config.caller);
  const parts = { api, config, selection, viewer, sessions };
  const views = {
    chat: new ChatView(parts),
    search: new SearchView(parts),
    ...(config.caller.read_sources && { conversations: new ConversationsView(parts) }),
    library: new LibraryView(parts),
    ...(config.caller.role === "admin" && {
      assistants: new AssistantsView(parts),
      model: new ModelView(parts),
      insights: new InsightsView(parts),
      usage: new UsageView(parts),
    }),
    ...((config.caller.role === "admin" || config.caller.signed_in) && { keys: new KeysView(parts) }),
  };
  new Shell({ ...parts, views }).mount(root);
}

applyPreferences();
document.adoptedStyleSheets = styles;
fill(document.body, notice.element, root);
await start().catch((error) =>
  fill(
    root,
    failure(error, () => location.reload()),
  ),
);
