// Labels of the library, in Chinese and English.

import { explainFailures } from "../../common/failures.js";
import { translated } from "../../common/language.js";
import { pageStrings } from "../parts/strings.js";

explainFailures({ knowledge_exists: ["已经有同名的知识库了", "A knowledge base has this name already"] });

export const t = translated({
  ...pageStrings,
  libraryHelp: [
    "把文档和 AI 对话记录按主题放进不同的知识库。",
    "Keep documents and AI chats in knowledge bases, by topic.",
  ],
  readOnly: ["你可以查看资料库，但不能修改。", "You may look at the library, but not change it."],
  newBase: ["新知识库的名称", "New knowledge base"],
  illegalName: [
    "名称不能含逗号或斜杠，也不能只是“.”或“..”。",
    "A name has no comma or slash, and is not just “.” or “..”.",
  ],
  noBasesHelp: ["先起个名字创建一个，再把文件拖进去。", "Name one above, then drop files into it."],
  renameNamed: [(name) => `重命名“${name}”`, (name) => `Rename “${name}”`],
  renameHelp: [
    "密钥、读者、连接器、助手和对话都会跟着改。脚本和挂件代码里的旧名称要自己改。",
    "Its keys, readers, connectors, assistants and chats follow. Scripts and widget tags that name it must be changed.",
  ],
  askBase: ["向它提问", "Ask it"],
  deleteBase: ["其中的所有来源将被永久删除。", "All of its sources will be deleted for good."],
  deleteSource: ["以后的回答不会再引用它。", "Answers will no longer draw on it."],
  noSources: ["这个知识库还是空的", "This knowledge base is empty"],
  findSource: ["按名称筛选", "Filter by name"],
  noSourceMatches: ["没有匹配的来源", "No source matches"],
  sort: ["排序", "Sort"],
  sort_id: ["按路径", "By path"],
  sort_title: ["按标题", "By title"],
  sort_updated: ["最近更新的在前", "Latest first"],
  sort_status: ["失败的在前", "Failed first"],

  readers: ["读者", "Readers"],
  readersOf: [(name) => `谁可以读“${name}”`, (name) => `Who may read “${name}”`],
  readersHelp: [
    "管理员总能读取。失去权限的人，也看不到自己历史记录里出自它的回答。",
    "Admins always may. Whoever loses it also loses its answers in their history.",
  ],
  newBaseTitle: ["新建知识库", "New knowledge base"],
  whoMayRead: ["谁可以读它？不添加读者，就只有管理员能读。", "Who may read it? With no readers, only admins may."],
  allMembers: ["所有成员", "All members"],
  onlyThese: ["仅限管理员和以下读者", "Only admins and these readers"],
  addReader: ["添加读者", "Add a reader"],
  addThem: ["添加", "Add"],
  readersFormat: ["如 ann@example.com、@example.com 或 group:hr", "Such as ann@example.com, @example.com or group:hr"],
  readersRefused: ["每位读者应是一个邮箱、@域名 或 group:组名。", null],
  matchesNoOne: ["登录过的人里没有与之匹配的。", "Matches no one who has signed in. "],
  didYouMean: [(name) => `是不是 ${name}？`, (name) => `Did you mean ${name}?`],
  restricted: ["限定读者", "Restricted"],
  adminsOnly: ["仅管理员", "Admins only"],
  someReaders: [
    (names, more) => names.join("、") + (more > 0 ? `，另有 ${more} 个` : ""),
    (names, more) => names.join(", ") + (more > 0 ? ` and ${more} more` : ""),
  ],
  keysThatRead: [
    (names) => `这些密钥指名了这个知识库，限定读者后仍能读取：${names.join("、")}`,
    (names) => `These keys name this base, and read it even when it is restricted: ${names.join(", ")}`,
  ],
  keysShutOut: [
    (names) => `限定读者后，这些密钥不能读取它：${names.join("、")}`,
    (names) => `A restriction shuts these keys out: ${names.join(", ")}`,
  ],
});
