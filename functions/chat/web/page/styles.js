// The page's style sheets. A later one wins over an earlier one.

import { threadStyles } from "../thread/styles.js";
import chat from "./chat/chat.css" with { type: "css" };
import keys from "./keys/keys.css" with { type: "css" };
import library from "./library/library.css" with { type: "css" };
import forms from "./parts/forms.css" with { type: "css" };
import rows from "./parts/rows.css" with { type: "css" };
import parts from "./parts/parts.css" with { type: "css" };
import picker from "./picker/picker.css" with { type: "css" };
import reports from "./reports/reports.css" with { type: "css" };
import search from "./search/search.css" with { type: "css" };
import entrance from "./shell/entrance.css" with { type: "css" };
import shell from "./shell/shell.css" with { type: "css" };
import uploads from "./uploads/uploads.css" with { type: "css" };
import viewer from "./viewer/viewer.css" with { type: "css" };

export const styles = [
  ...threadStyles,
  shell,
  parts,
  forms,
  rows,
  entrance,
  chat,
  picker,
  search,
  library,
  uploads,
  reports,
  keys,
  viewer,
];
