// Labels of the assistants view, in Chinese and English.

import { translated } from "../../common/language.js";
import { pageStrings } from "../parts/strings.js";

export const t = translated({
  ...pageStrings,
  assistantsHelp: [
    "给一组指令、知识库、模型和开场白起个名字。助手不会让任何人读到原本读不到的内容。",
    "A name for instructions, bases, a model and a greeting. It never lets anyone read more than they may.",
  ],
  newAssistant: ["新建助手", "New assistant"],
  newDefault: ["设置默认助手", "Set up the default assistant"],
  noAssistants: ["还没有助手", "No assistants yet"],
  defaultHelp: [
    "没有指定助手的提问，都由名为 default 的助手回答。把语气和通用的规则写在它的指令里。",
    "The one named default answers every question that names no other. Put the tone and house rules there.",
  ],
  isDefault: ["默认", "Default"],
  nameHelp: ["用在链接、挂件和 API 里，如 support。", "For links, the widget and the API, such as support."],
  badName: ["名称不能含逗号或斜杠。", "A name has no comma or slash."],
  nameTaken: ["已经有同名的助手了。", "An assistant has this name already."],
  title: ["标题", "Title"],
  instructions: ["指令", "Instructions"],
  instructionsHelp: [
    "语气、格式和规则。任何指令都关不掉引用和核实。",
    "Tone, form and rules. None turns off citations or the check.",
  ],
  needsModel: ["连接大模型之后，指令才会生效。", "Instructions take effect once a model is connected."],
  basesOrAny: ["知识库（不选则由提问的人选择）", "Knowledge bases (none ticked leaves it to the asker)"],
  anyBases: ["知识库由提问的人选择", "The asker picks the bases"],
  usualModel: ["默认模型", "The default model"],
  greeting: ["开场白", "Greeting"],
  suggested: ["推荐问题", "Suggested questions"],
  suggestedHelp: ["每行一个，最多 10 个。", "One a line, up to 10."],
  tryIt: ["试用", "Try"],
  tryNamed: [(name) => `试用“${name}”`, (name) => `Try “${name}”`],
  copyLink: ["复制链接", "Copy the link"],
  deleteAssistant: [
    "它的链接和限定给它的密钥将不能再用。已有的对话仍可查看。",
    "Its links and the keys that are held to it stop working. Its chats can still be read.",
  ],
});
