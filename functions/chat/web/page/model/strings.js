import { explainFailures } from "../../common/failures.js";
import { number, translated } from "../../common/language.js";

explainFailures({
  llm_unreachable: [
    "连不上这个地址。请检查地址，并确认模型服务已启动",
    "That address cannot be reached. Check it, and that the server is running",
  ],
  llm_slow: [
    "模型没有及时回答。它可能还在加载，请再试一次",
    "The model did not answer in time. It may still be loading, so try again",
  ],
  llm_key: ["密钥未被接受，或账户余额不足", "The key was refused, or the account has no credit"],
  llm_busy: ["模型服务繁忙或出了故障，请稍后再试", "The server is busy or failing. Try again shortly"],
});

export const t = translated({
  title: ["模型", "Model"],
  help: [
    "连接大模型后，回答由它根据来源撰写；否则直接摘录原文。问题和找到的段落会发送给这个服务。",
    "With a model, answers are written from the sources. Without one, they are quoted. Questions and the passages found go to its server.",
  ],
  provider: ["服务商", "Provider"],
  other: ["其他兼容 OpenAI 的服务", "Another OpenAI-compatible server"],
  address: ["地址", "Address"],
  addressHelp: ["由运行有据的服务器访问，通常以 /v1 结尾", "As Youju's server reaches it. It usually ends in /v1"],
  key: ["API 密钥", "API key"],
  keyHelp: [
    "加密保存，不会再显示。本机服务通常不需要",
    "Stored encrypted and never shown again. A local server needs none",
  ],
  keyKept: ["已保存，留空则不变", "Stored. Leave empty to keep it"],
  keyAgain: ["地址已更改，请重新输入", "The address has changed, so enter it again"],
  name: ["模型名称", "Model name"],
  offered: [
    (count) => `这个服务提供 ${count} 个模型，点击输入框选择`,
    (count) => `Models on this server: ${count}. Click the box to choose`,
  ],
  notListed: ["未能获取模型列表，请直接输入名称", "The server gave no list of models. Type the name"],
  test: ["测试", "Test"],
  testing: ["正在询问模型…", "Asking the model…"],
  failed: ["请检查地址和模型名称", "Check the address and the model's name"],
  works: [
    (window) => `模型可用，上下文按 ${number(window)} 个 token 计。`,
    (window) => `The model answers. Its window is taken as ${number(window)} tokens. `,
  ],
  tools: ["工具调用正常。", "Tools work."],
  noTools: [
    "它没有调用工具，因此只能根据一次搜索回答，不能通读、比较文档或查询表格。",
    "It did not call a tool, so it will answer from one search, and cannot read a whole file, compare two or query a table.",
  ],
  connect: ["连接", "Connect"],
  disconnect: ["断开", "Disconnect"],
  connected: [(name) => `正在使用 ${name}。`, (name) => `Answers are written by ${name}.`],
  none: ["还没有连接模型。", "No model is connected."],
  byVariables: [
    "模型由服务器的 YOUJU_LLM_* 环境变量设置，它们优先于本页。要在这里设置，请去掉这些变量并重启。",
    "The server's YOUJU_LLM_* variables set the model, and they win over this page. To set it here, unset them and restart.",
  ],
});
