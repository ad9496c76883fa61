// Labels of uploads, in Chinese and English.

import { translated } from "../../common/language.js";
import { pageStrings } from "../parts/strings.js";

export const t = translated({
  ...pageStrings,
  drop: ["把文件或文件夹拖到这里", "Drop files or folders here"],
  dropHelp: [
    "PDF、扫描件和图片、Office 文档、电子书、邮件、Markdown、网页、代码、压缩包，以及 Cursor、ChatGPT、Claude 的对话记录",
    "PDF, scans and pictures, Office files, e-books, e-mail, Markdown, HTML, code, zips, and chats from Cursor, ChatGPT or Claude",
  ],
  chooseFiles: ["选择文件", "Choose files"],
  uploads: ["本次上传", "Uploads"],
  clearFinished: ["清除已完成", "Clear finished"],
  fileTooLarge: [(size) => `文件不能超过 ${size}。`, (size) => `A file may have at most ${size}.`],
  stillQueued: [
    "文件已上传，但迟迟没有处理，请稍后再看来源列表。",
    "The file is uploaded but not yet indexed. Look at the sources later.",
  ],
  nothingRead: ["文件里没有可索引的内容。", "The file holds nothing to index."],
  cancelNamed: [(name) => `取消上传“${name}”`, (name) => `Cancel “${name}”`],
  cancelAll: ["全部取消", "Cancel all"],
  nothingChosen: ["这个文件夹里没有需要读取的文件。", "That folder holds no file worth reading."],
  partlyIndexed: ["文件已送达，已经索引的部分会保留。", "The file had arrived. What was indexed of it stays."],
  replaced: [(name) => `已替换原来的“${name}”。`, (name) => `Replaced the earlier “${name}”.`],
  keptBoth: [
    (name) => `已有一个同名的不同文件，所以存为“${name}”。`,
    (name) => `A different file has this name, so this one is kept as “${name}”.`,
  ],
  whichOne: [
    (name) => `已有“${name}”。这是它的新版本吗？`,
    (name) => `“${name}” exists already. Is this a new version of it?`,
  ],
  replace: ["替换", "Replace it"],
  replaceNamed: [(name) => `替换“${name}”`, (name) => `Replace “${name}”`],
  keepBoth: ["两个都保留", "Keep both"],
});
