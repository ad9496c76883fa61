// Labels of the page that several views use, in Chinese and English.

import { number, plural, translated } from "../../common/language.js";
import { chatStrings } from "../../common/strings.js";

export const pageStrings = {
  ...chatStrings,
  otherName: ["Youju", "有据"],
  otherLanguage: ["English", "中文"],
  menu: ["菜单", "Menu"],
  skip: ["跳到主要内容", "Skip to the content"],
  theme: ["切换深浅色", "Switch light and dark"],
  cancel: ["取消", "Cancel"],
  delete: ["删除", "Delete"],
  deleteNamed: [(name) => `删除“${name}”`, (name) => `Delete “${name}”`],
  save: ["保存", "Save"],
  create: ["创建", "Create"],
  itsName: ["名称", "Name"],
  moreOptions: ["更多选项", "More options"],
  more: ["加载更多", "Load more"],

  keyTitle: ["请输入访问密钥", "Enter your access key"],
  keyHelp: ["向管理员索取，或在服务器上创建：", "This service needs a key. Ask its admin, or make one on the server:"],
  key: ["密钥", "Key"],
  keyRemember: ["在这台设备上记住", "Remember on this device"],
  keyContinue: ["继续", "Continue"],
  useKey: ["改用密钥", "Use a key instead"],
  signIn: ["登录", "Sign in"],
  signInTitle: ["登录有据", "Sign in to Youju"],
  signInHelp: ["使用团队的账号登录。", "Use your team's account."],
  signInEnded: ["登录已结束，请重新登录。", "Your sign-in has ended. Please sign in again."],
  otherAccount: ["换一个账号登录", "Sign in with another account"],
  signIn_not_a_member: ["这个账号不是成员，请联系管理员", "This account is not a member. Ask an admin"],
  signIn_unverified_email: ["这个账号的邮箱还没有验证", "This account's e-mail address is not verified"],
  signIn_attempt_expired: [
    "这次登录已失效，请允许 Cookie 后重试",
    "That attempt has expired. Allow cookies and try again",
  ],
  signIn_denied: ["登录已取消", "The sign-in was cancelled"],
  signIn_provider_failed: ["登录服务出了问题，请稍后重试", "The sign-in provider failed. Try again shortly"],
  signIn_unavailable: ["数据库可能正在唤醒，请稍后重试", "The database may be waking up. Try again shortly"],
  signOut: [(name) => `退出（${name}）`, (name) => `Sign out (${name})`],

  knowledge: ["知识库", "Knowledge bases"],
  noKnowledge: ["不使用知识库", "No knowledge base"],
  allKnowledge: ["全部知识库", "All knowledge bases"],
  add: ["+ 添加", "+ Add"],
  selectAll: ["全选", "Select all"],
  selectNone: ["全不选", "Select none"],
  done: ["完成", "Done"],
  counter: [(n, most) => `已选 ${n}/${most}`, (n, most) => `${n}/${most} selected`],
  full: [
    (most) => `最多选择 ${most} 个知识库，移除一个后才能添加。`,
    (most) => `At most ${most} can be selected. Remove one to add another.`,
  ],
  leftOut: [(n) => `其余 ${n} 个未选。`, (n) => `The other ${n} ${n === 1 ? "was" : "were"} left out. `],
  unknown: [
    (names) => `找不到知识库：${names.join("、")}。`,
    (names) => `No such knowledge base: ${names.join(", ")}. `,
  ],
  findKnowledge: ["搜索知识库", "Search knowledge bases"],
  noMatch: ["没有匹配的知识库", "No knowledge base matches"],
  noBases: ["还没有知识库", "No knowledge bases yet"],
  sourceCount: [(n) => `${number(n)} 个来源`, (n) => plural(n, "source")],
  nodeCount: [(n) => `${number(n)} 个片段`, (n) => plural(n, "passage")],

  chat: ["对话", "Chat"],
  model: ["模型", "Model"],
  history: ["历史记录", "Recent"],
  noSessions: ["问过的问题会留在这里。", "Your chats will be kept here."],
  deleteSession: ["对话中的消息将被永久删除。", "Its messages will be deleted for good."],

  search: ["搜索", "Search"],
  role_user: ["用户", "User"],
  role_assistant: ["AI", "AI"],

  writeAnswer: ["写答案", "Write an answer"],
  editAnswer: ["编辑答案", "Edit the answer"],
  answerHelp: [
    "以后再问这个问题，不论怎么措辞，都会原样给出这个答案。",
    "It is given word for word to this question, however that is worded.",
  ],
  wordings: ["问题", "Question"],
  wordingsHelp: ["每行一种问法。", "One wording a line."],
  answer: ["答案", "Answer"],
  answerFormat: ["可以用 Markdown。", "Markdown works."],
  base: ["知识库", "Knowledge base"],
  defaultBase: ["常见问题", "FAQ"],

  earlier: ["显示前面的内容", "Show earlier"],
  later: ["显示后面的内容", "Show later"],
  excerptOnly: ["这个密钥只能查看引用的片段。", "This key may see the cited passage only."],
  sourceGone: [
    "这个来源已被删除，下面是当时引用的片段。",
    "This source has been deleted. Below is the passage as it was cited.",
  ],
  sourceChanged: [
    "来源里已找不到这段话，它可能更新过。当时引用的是：",
    "The source no longer holds this passage. It was cited as:",
  ],

  library: ["资料库", "Library"],
  // English needs no line of its own above the service's sentence.
  unread: ["无法读取。", null],
  skipped: ["没有可索引的内容，或者不支持这种格式。", null],
  unreadPages: [(pages) => `第 ${pages.join("、")} 页未能读取。`, null],
  status_waiting: ["等待中", "Waiting"],
  status_uploading: ["上传中", "Uploading"],
  status_queued: ["排队中", "Queued"],
  status_indexing: ["索引中", "Indexing"],
  status_indexed: ["已索引", "Indexed"],
  status_added: ["已添加", "Added"],
  status_updated: ["已更新", "Updated"],
  status_unchanged: ["无变化", "Unchanged"],
  status_skipped: ["已跳过", "Skipped"],
  status_failed: ["失败", "Failed"],

  status_cancelled: ["已取消", "Cancelled"],
  status_undecided: ["待确认", "Your choice"],

  conversations: ["AI 对话记录", "AI conversations"],
  insights: ["洞察", "Insights"],
  keys: ["密钥", "Keys"],
  usage: ["用量", "Usage"],
};

export const t = translated(pageStrings);
