// Labels of insights and usage, in Chinese and English.

import { number, plural, translated } from "../../common/language.js";
import { pageStrings } from "../parts/strings.js";

export const t = translated({
  ...pageStrings,
  usageHelp: [
    (days) => `最近 ${days} 天大模型消耗的 token，按日期（UTC）、模型、密钥和成员统计。`,
    (days) => `LLM tokens of the last ${days} days, by day (UTC), model, key and person.`,
  ],
  noUsage: ["还没有用量", "Nothing has been used yet"],
  day: ["日期", "Day"],
  requests: ["请求数", "Requests"],
  prompt_tokens: ["输入 token", "Tokens in"],
  completion_tokens: ["输出 token", "Tokens out"],
  total_tokens: ["合计 token", "Total tokens"],
  by_day: ["按日期", "By day"],
  by_model: ["按模型", "By model"],
  by_key: ["按密钥", "By key"],
  person: ["成员", "Person"],
  by_person: ["按成员", "By person"],

  insightsHelp: ["大家问了什么，还缺什么。", "What people asked, and what is missing."],
  allAssistants: ["所有助手", "All assistants"],
  period: ["时间范围", "Period"],
  lastDays: [(n) => `最近 ${n} 天`, (n) => `Last ${n} days`],
  export: [(format) => `导出 ${format}`, (format) => `Export ${format}`],
  noQuestions: ["这段时间还没有人提问", "Nobody has asked in this period"],
  questions: ["提问", "Questions"],
  answeredShare: ["已回答", "Answered"],
  byDay: ["每天的提问", "Questions by day"],
  gaps: ["没答上的问题", "Gaps"],
  noGaps: ["所有问题都答上了。", "Every question has an answer."],
  timesAsked: [(n) => `${number(n)} 次`, (n) => plural(n, "time")],
  alsoAsked: ["其他问法：", "Also asked as: "],
  askedOn: ["提问页面：", "Asked on: "],
  answerSaved: [
    (name) => `答案已存入“${name}”，可以在资料库里编辑。`,
    (name) => `The answer is saved in “${name}”, and can be edited in the library.`,
  ],
  downvoted: ["被点“没帮助”的回答", "Answers rated not helpful"],
  openChat: ["查看对话", "Open the chat"],
  topSources: ["引用最多的来源", "Cited most"],
  uncitedSources: ["没被引用过的来源", "Never cited"],
  none: ["没有。", "None."],
  andMore: [(n) => `还有 ${number(n)} 个。`, (n) => `And ${number(n)} more.`],
});
