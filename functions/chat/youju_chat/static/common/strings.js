// Labels of the chat, in Chinese and English.

import { number, plural, translated } from "./language.js";

export const chatStrings = {
  name: ["有据", "Youju"],
  loading: ["加载中…", "Loading…"],
  close: ["关闭", "Close"],
  copy: ["复制", "Copy"],
  copied: ["已复制", "Copied"],
  retry: ["重试", "Retry"],
  send: ["发送", "Send"],
  stop: ["停止", "Stop"],
  newChat: ["新对话", "New chat"],
  messages: ["消息", "Messages"],
  question: ["问题", "Question"],
  placeholder: ["输入你的问题…", "Ask a question…"],
  thinking: ["正在回答…", "Answering…"],
  sources: ["来源", "Sources"],
  openOriginal: ["打开原网页", "Open the original"],
  page: [(n) => `第 ${n} 页`, (n) => `page ${n}`],
  citation: [(n, title) => `[${n}] 引用：${title}`, (n, title) => `[${n}] Citation: ${title}`],

  answered: ["有据可查", "From your sources"],
  clarify: ["需要补充说明", "More detail needed"],
  refused: ["缺少可靠依据", "No reliable grounds"],
  ungrounded: ["普通对话，无引用", "Plain chat, no sources"],
  stopped: ["已停止", "Stopped"],
  extractive: ["原文摘录", "Quoted (extractive)"],
  tokens: [(n) => `${number(n)} tokens`, (n) => plural(n, "token")],
  tokenSplit: [(i, o) => `输入 ${i}，输出 ${o}`, (i, o) => `${i} in, ${o} out`],
  sessionRenewed: [
    "原来的对话无法继续，已开始新对话。",
    "The earlier chat could not be continued, so this is a new one.",
  ],

  error: ["出错了", "Something went wrong"],
  error_network: ["连接不上服务，请检查网络后重试", "The service cannot be reached. Check your connection"],
  error_interrupted: ["连接中断，回答不完整", "The connection broke before the answer was complete"],
  error_unauthorized: ["密钥无效", "The key was not accepted"],
  error_forbidden: ["没有权限", "Not allowed"],
  error_knowledge_not_found: ["知识库不存在", "No such knowledge base"],
  error_session_not_found: ["这个对话不存在，或已被删除", "This chat does not exist, or was deleted"],
  error_too_large: ["内容太大", "Too large"],
  error_invalid_request: ["输入有误", "That input cannot be used"],
  error_rate_limited: ["请求太频繁，请稍后再试", "Too many requests. Try again shortly"],
  error_budget_exceeded: ["今天的用量已用完", "Today's budget is used up"],
  error_provider_unavailable: ["模型服务暂时不可用", "The model is unavailable for now"],
  error_database_unavailable: ["数据库暂时不可用", "The database is unavailable for now"],
  error_llm_not_configured: ["还没有配置大模型", "No LLM is configured"],
};

export const t = translated(chatStrings);
