// The styles that page and widget share. Adopted style sheets work in a shadow root too, and need no `style-src` from
// the site that shows the widget.

import controls from "../common/controls.css" with { type: "css" };
import passages from "../common/passages.css" with { type: "css" };
import theme from "../common/theme.css" with { type: "css" };
import evidence from "./evidence.css" with { type: "css" };
import pictures from "./pictures.css" with { type: "css" };
import prose from "./prose.css" with { type: "css" };
import thread from "./thread.css" with { type: "css" };

export const threadStyles = [theme, controls, thread, prose, evidence, passages, pictures];
