// Labels of the source panel, in Chinese and English.

import { explainFailures } from "../../common/failures.js";
import { translated } from "../../common/language.js";
import { pageStrings } from "../parts/strings.js";

export const t = translated({
  ...pageStrings,
  download: ["下载原文件", "Download"],
  showAs: ["显示方式", "Show as"],
  asPage: ["原页", "Page"],
  asText: ["文字", "Text"],
  pageNumber: ["页码", "Page number"],
  previousPage: ["上一页", "Previous page"],
  nextPage: ["下一页", "Next page"],
});

explainFailures({
  original_not_found: ["原文件已被替换或删除", "The file has been replaced or deleted"],
});
