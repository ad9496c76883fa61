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
  suggestions: ["示例问题", "Sample questions"],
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
  closest: ["最接近的原文", "Closest passage"],
  withheld: ["内容已隐藏", "Withheld"],
  withheldWhy: [
    "这个回答引用的知识库已不再向你开放，或者来源已被删除。",
    "This answer cites a knowledge base that is no longer open to you, or a source that was deleted.",
  ],
  earlierKept: ["重试没有完成，原来的回答保留不变。", "The new try did not finish, so this answer stays."],
  steps: [(n) => `查阅过程（${n} 步）`, (n) => plural(n, "step")],
  tableQuery: ["表格查询", "Table query"],
  alsoIn: [(titles) => `也见于：${titles.join("、")}`, (titles) => `Also in ${titles.join(", ")}`],
  extractive: ["原文摘录", "Quoted (extractive)"],
  curated: ["预设答案", "Curated answer"],
  tokens: [(n) => `${number(n)} tokens`, (n) => plural(n, "token")],
  tokenSplit: [(i, o) => `输入 ${i}，输出 ${o}`, (i, o) => `${i} in, ${o} out`],
  sessionRenewed: [
    "原来的对话无法继续，已开始新对话。",
    "The earlier chat could not be continued, so this is a new one.",
  ],

  related: ["也许相关的内容", "Passages that may help"],
  finish_length: ["回答达到长度上限，没有写完。", "The answer reached the length limit and is incomplete."],
  finish_content_filter: ["回答被模型的内容过滤截断，没有写完。", "The model's content filter cut the answer short."],
  dated: [(day, age) => `${day}（${age}）`, (day, age) => `${day} (${age})`],
  range: [(words, days) => `“${words}”指 ${days}。`, (words, days) => `“${words}” is taken as ${days}. `],
  rangeEmpty: ["这段时间里没有对话。", "No conversation is from that time."],
  since: [(day) => `${day}起`, (day) => `${day} onwards`],
  until: [(day) => `${day}及以前`, (day) => `up to ${day}`],

  claim_supported: ["已对照来源核实", "Checked against the source"],
  claim_calculated: ["由引用的数字算出", "Calculated from the cited figures"],
  claim_unsupported: ["来源中未找到", "Not found in the source"],
  claim_unchecked: ["这句话未经核实", "This sentence is unchecked"],
  aside: [(words) => `（${words}）`, (words) => ` (${words})`],
  missing: [(words) => `：${words.join("、")}`, (words) => `: ${words.join(", ")}`],
  nearest: ["来源中最接近的话", "The source's nearest words"],
  showInSource: ["在来源中查看", "Show in the source"],

  rate_up: ["有帮助", "Helpful"],
  rate_down: ["没帮助", "Not helpful"],
  comment: ["补充说明（可不填）", "Add a comment (optional)"],
  submit: ["提交", "Submit"],
  ratedByAsker: ["提问者已经评价过，评价保持不变。", "Whoever asked has rated this, and that rating stays."],
  thanks: ["谢谢反馈。", "Thank you for the feedback."],

  waiting_database_unavailable: [
    "数据库可能正在唤醒，通常不到一分钟。正在自动重试…",
    "The database may be waking up, which usually takes under a minute. Trying again…",
  ],
  waiting_overloaded: ["现在提问的人很多，正在自动重试…", "The service is busy. Trying again…"],

  details: ["技术详情（英文）", "Details"],
  error: ["出错了，请稍后重试", "Something went wrong"],
};

export const t = translated(chatStrings);
