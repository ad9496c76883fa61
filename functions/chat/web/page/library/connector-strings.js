// Labels of connectors, and why a sync failed, in Chinese and English.

import { explainFailures } from "../../common/failures.js";
import { number, plural, translated } from "../../common/language.js";
import { pageStrings } from "../parts/strings.js";

export const t = translated({
  ...pageStrings,
  connectors: ["连接器", "Connectors"],
  connectorHelp: [
    "知识库会跟着它更新。服务器上的文件夹只能在服务器上添加。",
    "The base follows its changes. A folder on the server can be added only there.",
  ],
  connect: ["连接", "Connect"],
  target: ["地址", "Address"],
  targetHelp: [
    "以 .git 结尾的仓库地址，或者网站、站点地图的地址。",
    "A repository's address ending in .git, or a site or its sitemap.",
  ],
  every: ["自动同步", "Sync"],
  every_: ["仅手动", "Only by hand"],
  every_1h: ["每小时", "Every hour"],
  every_1d: ["每天", "Every day"],
  every_7d: ["每周", "Every week"],
  everyOther: [(period) => `每 ${period}`, (period) => `Every ${period}`],
  include: ["只包含", "Include only"],
  exclude: ["排除", "Exclude"],
  globHelp: ["每行一个模式，如 docs/**/*.md", "One pattern a line, such as docs/**/*.md"],
  branch: ["分支", "Branch"],
  baseUrl: ["链接前缀", "Base of links"],
  baseUrlHelp: ["引用会链接到这个地址加上文件的路径。", "References link to this address plus the file's path."],
  token: ["访问令牌", "Access token"],
  tokenHelp: ["用于私有仓库，保存后不再显示。", "For a private repository. It is never shown again."],
  tokenKept: ["已保存一个令牌，留空则不变。", "One is stored. Leave this empty to keep it."],
  forgetToken: ["删除已保存的令牌", "Forget the stored token"],
  username: ["用户名（Gitee 需要）", "User name (for Gitee)"],
  connectorRefused: [
    "请检查地址：它应以 http(s):// 开头，带令牌时须是 https://；内网地址要先由运维放行；名称不能重复。",
    null,
  ],
  syncNamed: [(name) => `立即同步“${name}”`, (name) => `Sync “${name}” now`],
  lastSynced: [(time) => `上次同步：${time}`, (time) => `Last synced ${time}`],
  listing: ["正在查找内容…", "Looking for content…"],
  progress: [
    (done, total) => `已读取 ${number(done)} / ${number(total)}`,
    (done, total) => `Read ${number(done)} of ${number(total)}`,
  ],
  syncFailed: ["同步没有完成，已有的内容都还在。", "The sync did not finish."],
  problems: ["哪些没有读到（英文）", "What could not be read"],
  status_running: ["同步中", "Syncing"],
  status_cancelling: ["正在取消", "Cancelling"],
  status_ok: ["已同步", "Synced"],
  status_held: ["待确认", "Held"],
  status_deleted: ["已删除", "Deleted"],
  accept: ["接受这些改动", "Accept the changes"],
  acceptHelp: [
    (n) => `将重新同步，并删除或覆盖约 ${number(n)} 个来源。`,
    (n) => `It syncs again, and deletes or overwrites about ${plural(n, "source")}.`,
  ],
  excludedSources: [(n) => `已排除 ${number(n)} 个手动删除的来源`, (n) => `Leaves out ${plural(n, "deleted source")}`],
  restore: ["恢复", "Restore"],
  restoreNamed: [(id) => `恢复“${id}”`, (id) => `Restore “${id}”`],
  restoreAll: ["全部恢复", "Restore all"],
  deleteConnector: [
    "它带来的文档会一并删除，导入的对话记录会保留。",
    "Its documents are deleted with it. Imported chats stay.",
  ],
  keepSources: ["保留这些文档", "Keep its documents"],
});

/** What the list of sources says of one that a connector brought. */
export const synced = translated({
  fromConnector: [(name) => `来自“${name}”`, (name) => `From “${name}”`],
  deleteSynced: [
    (name) => `连接器“${name}”以后会跳过它，可以在连接器那里恢复。`,
    (name) => `The connector “${name}” will leave it out. You can restore it there.`,
  ],
});

const IF_PASSING = "如果是暂时的故障，请恢复后再同步。";

// Where the English is null, the service's own sentence says more and names no command.
explainFailures({
  many_gone: [
    ({ held }) => `有 ${number(held)} 个来源不见了或无法访问，同步已暂停，它们都没有改动。${IF_PASSING}`,
    null,
  ],
  same_text: [
    ({ held }) =>
      `有 ${number(held)} 个来源会变成同一段文字，像是维护页或登录页。同步已暂停，它们都没有改动。${IF_PASSING}`,
    null,
  ],
  unreachable: ["连不上对方的服务器，或它暂时出错。请检查地址，或稍后再同步。", null],
  not_found: ["这个地址不存在。请点“编辑”修改地址。", null],
  turned_away: ["网站拒绝了访问，可能需要登录。", null],
  redirected: ["这个地址会跳转到别处。请点“编辑”，改成跳转后的地址。", null],
  robots: ["网站的 robots.txt 不允许抓取。", null],
  bad_sitemap: ["站点地图无法读取。请检查它，或点“编辑”换一个地址。", null],
  no_pages: ["没有找到可以索引的页面。请点“编辑”，检查地址、“只包含”和“排除”。", null],
  no_files: ["没有可以读取的文件。请确认它还在，再点“编辑”检查“只包含”和“排除”。", null],
  nothing_readable: ["没有一个文件能够读取，原因见下面的来源列表。", null],
  folder_unreadable: ["文件夹无法读取。请确认它已挂载，并检查权限。", null],
  not_git: ["这个地址上没有 git 仓库。请点“编辑”修改地址。", null],
  no_branch: ["仓库里没有这个分支。请点“编辑”修改“分支”。", null],
  private_address: ["这是内网地址，要先由运维在服务器上放行。", null],
  token_over_http: ["令牌不会通过 http:// 发送。请点“编辑”，改用 https:// 地址。", null],
  sync_stopped: ["同步被中断了，下一次会接着做。", null],
  sync_out_of_memory: ["同步时服务器内存不足，下一次会接着做。", null],
  too_many_pages: [
    "页面超过了数量上限。请点“编辑”，换一个更深的路径，或填写“排除”。",
    "The site has too many pages. Under Edit, give a deeper address, or paths to exclude.",
  ],
  token_needed: [
    "仓库拒绝了访问。请点“编辑”，检查地址，并填写可以读取它的访问令牌。",
    "The repository refused access. Under Edit, check the address and give an access token that may read it.",
  ],
  token_lost: [
    "服务器的密钥变了，已保存的令牌无法解开。请点“编辑”，重新填写访问令牌。",
    "The server's secret key has changed, so the stored token cannot be read. Give it again under Edit.",
  ],
});
