// Labels of search and of the list of conversations, in Chinese and English.

import { number, plural, translated } from "../../common/language.js";
import { pageStrings } from "../parts/strings.js";

export const t = translated({
  ...pageStrings,
  searchPlaceholder: ["搜索文档和对话记录", "Search documents and chats"],
  searchStart: ["找回写过、聊过的内容", "Find what was written or discussed"],
  searchHelp: [
    "按意思和关键词一起查找，中英文均可。",
    "Search goes by meaning and by keyword, in Chinese and English.",
  ],
  noResults: ["没有找到结果", "Nothing was found"],
  noResultsHelp: ["换个说法，或多选几个知识库。", "Try other words, or more knowledge bases."],
  noGoodResults: ["没有很匹配的结果", "Nothing matches well"],
  weakResults: [(n) => `查看 ${n} 条勉强沾边的结果`, (n) => `Show ${plural(n, "weak result")}`],
  copiedIn: [(names) => `同样的内容还见于：${names.join("、")}`, (names) => `Also in: ${names.join(", ")}`],
  resultCount: [(n) => `${n} 条结果`, (n) => plural(n, "result")],
  strategy: ["对话记录的匹配方式", "How chats are matched"],
  strategy_hybrid: ["混合", "Hybrid"],
  strategy_turn: ["按轮次", "By turn"],
  strategy_message: ["按消息", "By message"],
  kind_chunk: ["文档", "Document"],
  kind_turn: ["对话轮次", "Turn"],
  kind_message: ["单条消息", "Message"],
  project: [(name) => `项目：${name}`, (name) => `Project: ${name}`],
  score: [(score) => `相关度 ${score}`, (score) => `Score ${score}`],
  openConversation: ["查看完整对话", "View full conversation"],
  openDocument: ["查看原文", "View document"],

  conversationsHelp: [
    "从 Cursor、ChatGPT、Claude 等导入的对话，最近的在前。",
    "Chats imported from Cursor, ChatGPT, Claude and others, the latest first.",
  ],
  noConversations: ["没有符合条件的对话", "No conversations match"],
  noConversationsHelp: ["放宽条件，或在资料库里导入对话记录。", "Widen the filters, or import chats in the library."],
  projectFilter: ["项目", "Project"],
  allProjects: ["全部项目", "All projects"],
  from: ["从", "From"],
  to: ["到", "To"],
  turnCount: [(n) => `${number(n)} 轮`, (n) => plural(n, "turn")],
});
