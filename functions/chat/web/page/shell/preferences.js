// Language and theme follow the browser until the reader switches them.

import { button, iconButton } from "../../common/controls.js";
import { icon } from "../../common/icons.js";
import { chooseLanguage, language } from "../../common/language.js";
import { inBrowser } from "../../common/storage.js";
import { t } from "../parts/strings.js";

const savedLanguage = inBrowser("language");
const savedTheme = inBrowser("theme");
const root = document.documentElement;

export function applyPreferences() {
  chooseLanguage(savedLanguage.value);
  root.lang = language() === "zh" ? "zh-CN" : "en";
  if (savedTheme.value) root.dataset.theme = savedTheme.value;
}

export function preferences() {
  return [
    button("text-button", switchLanguage, icon("globe"), t.otherLanguage),
    iconButton("moon", t.theme, switchTheme),
  ];
}

/** A reload loses nothing: the address holds the view, the session and the selection, and the draft is kept. */
function switchLanguage() {
  savedLanguage.value = language() === "zh" ? "en" : "zh";
  location.reload();
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  savedTheme.value = theme === system ? null : theme;
  if (theme === system) delete root.dataset.theme;
  else root.dataset.theme = theme;
}
