// Labels of uploads, in Chinese and English.

import { explainFailures } from "../../common/failures.js";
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
  replaced: [(name) => `已替换原来的“${name}”。`, (name) => `Replaced the earlier “${name}”.`],
  keptBoth: [(name) => `存为“${name}”。`, (name) => `Kept as “${name}”.`],
  besideConnector: [
    (connector, name) => `“${connector}/”属于连接器“${connector}”，所以存为“${name}”。`,
    (connector, name) => `“${connector}/” belongs to the connector “${connector}”, so this is kept as “${name}”.`,
  ],
  nameTaken: ["已有同名文件", "A name is taken"],
  oneNameTaken: [
    (name) => `知识库里已有“${name}”。替换它，还是两个都保留？`,
    (name) => `This base already has “${name}”. Replace it, or keep both?`,
  ],
  namesTaken: [
    (n) => `下面 ${n} 个“待确认”的文件，知识库里已有同名的。替换它们，还是都保留？`,
    (n) => `This base already has files with the names of the ${n} marked below. Replace those, or keep both of each?`,
  ],
  replace: ["替换", "Replace"],
  originals: [(size) => `原文件和图片占用 ${size}`, (size) => `Originals and pictures take ${size}`],
  originalsOff: ["新上传的文件不保留原件", "New files are not kept"],
  keepBoth: ["两个都保留", "Keep both"],
});

explainFailures({
  name_in_use: [
    "有一个同名文件还在排队，请等它处理完再重试",
    "A file of this name is still queued. Retry once it is listed",
  ],
});
