// Labels of the chat view, in Chinese and English.

import { translated } from "../../common/language.js";
import { pageStrings } from "../parts/strings.js";

export const t = translated({
  ...pageStrings,
  placeholder: ["提问，或 @ 一份文档…", "Ask, or @ a document…"],
  noAssistant: ["默认助手", "Default"],
  assistantsBases: [(names) => names.join("、"), (names) => names.join(", ")],
  notTheAssistants: [
    (names) => `这个助手不会查阅：${names.join("、")}。`,
    (names) => `This assistant does not read ${names.join(", ")}.`,
  ],
  filesAlone: ["只问附件", "The attachments alone"],
  documents: ["文档", "Documents"],
  noDocuments: ["还没有文档", "No documents yet"],
  heldTo: ["只问这份文档", "Asking only"],

  welcome: ["每个回答，都有据可查", "Answers that show their grounds"],
  welcomeHelp: [
    "从团队的文档和 AI 对话记录里找答案，注明出处；找不到依据，就如实相告。",
    "Ask your team's documents and past AI chats. Each answer cites them, or says that it cannot.",
  ],
  needsKnowledge: [
    "请选择一个知识库。还没有连接大模型，所以回答将直接摘自原文。",
    "Pick a knowledge base. No LLM is connected, so answers are quoted from it. ",
  ],
  plainChat: [
    "还没有选择知识库，回答将来自大模型自己，而不是你的文档。",
    "No knowledge base is selected, so the answer will come from the model alone, not from your documents. ",
  ],
  useAll: ["使用我的文档", "Use my documents"],

  firstSteps: ["开始使用", "First steps"],
  nothingToRead: ["还没有你可以查阅的内容，请联系管理员。", "There is nothing for you to ask about yet. Ask an admin."],
  first_documents: ["添加文档", "Add documents"],
  about_documents: ["文件、文件夹、网站或代码仓库", "Files, folders, a site or a repository"],
  help_documents: [
    "先给知识库起个名字，下一步就可以拖入文件，或者连接网站和代码仓库。",
    "Name a knowledge base for them. Then drop in files, or connect a site or a repository.",
  ],
  name_documents: ["文档", "documents"],
  first_chats: ["导入对话", "Import chats"],
  about_chats: ["ChatGPT、Claude、DeepSeek、Cursor 等", "From ChatGPT, Claude, DeepSeek, Cursor and others"],
  help_chats: [
    "在 ChatGPT、Claude 或 DeepSeek 的设置里导出数据，或者在 Cursor 里导出对话。给知识库起个名字，下一步把导出的文件原样拖入。",
    "Export your data in the settings of ChatGPT, Claude or DeepSeek, or a chat in Cursor. Name a knowledge base, and then drop the export in as it is.",
  ],
  name_chats: ["对话记录", "chats"],
  first_model: ["连接模型", "Connect a model"],
  about_model: ["可选。不连接时，回答直接摘自原文", "Optional. Without one, answers are quoted"],
});
