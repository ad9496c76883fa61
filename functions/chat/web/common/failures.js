// A failure in the reader's language, from its code.

import { time, translated } from "./language.js";
import { t } from "./strings.js";

/** These codes have many causes, which only the service's own sentence tells apart. */
const BROAD = {
  forbidden: ["没有权限，请联系管理员", "Not allowed"],
  invalid_request: ["输入有误，请检查后重试", "That input cannot be used"],
  too_large: ["内容太多，请缩短或拆分后再试", "Too large. Shorten or split it"],
  misconfigured: ["服务的配置有误，请联系管理员", "The service is set up wrongly"],
  provider_unavailable: ["模型服务暂时不可用，请稍后重试", "The model is unavailable for now"],
  knowledge_exists: ["这个名称已被知识库或密钥占用，请换一个", "That name is taken"],
  original_not_found: ["原件不存在，或者已经更新", "The original is not available"],
  sync_failed: ["同步没有完成", "The sync did not finish"],
};

/** These say the cause and what to do on the page. The service's sentence, which is written for programs, is folded. */
const EXPLAINED = {
  network: ["连接不上服务，请检查网络后重试", "The service cannot be reached. Check your connection"],
  interrupted: ["连接中断，回答不完整", "The connection broke before the answer was complete"],
  http: ["网关没有等到服务的回应，请稍后重试", "A gateway answered in place of the service. Try again shortly"],
  internal_error: ["服务出了意外，原因见服务端日志", "The service failed unexpectedly. Its log has the cause"],
  unauthorized: ["密钥无效", "The key was not accepted"],
  knowledge_not_found: ["知识库不存在，或已被删除", "This knowledge base does not exist, or was deleted"],
  session_not_found: ["这个对话不存在，或已被删除", "This chat does not exist, or was deleted"],
  source_not_found: ["这个来源不存在，或已被删除", "This source does not exist, or was deleted"],
  connector_not_found: ["这个连接器不存在，或已被删除", "This connector does not exist, or was removed"],
  assistant_not_found: ["这个助手不存在，或者没有向你开放", "This assistant does not exist, or is not open to you"],
  attachment_not_found: [
    "附件已过期或被删除，请移除后重新添加",
    "An attachment has expired. Remove it and attach it again",
  ],
  name_in_use: ["同名文件正在排队处理，请稍后再试", "A file of this name is still waiting. Try again shortly"],
  key_not_found: ["这个密钥不存在，或已被吊销", "This key does not exist, or was revoked"],
  sign_in_not_found: ["这次登录已经结束", "This sign-in has ended already"],
  not_found: ["找不到这个地址，请刷新页面", "No such address. Reload the page"],
  embedding_mismatch: [
    "向量模型已更换，请管理员在服务器上重建索引",
    "The embedding model has changed. An admin must reindex on the server",
  ],
  unsupported_format: ["不支持这种文件格式", "This format is not supported"],
  too_many_knowledge_bases: ["选择的知识库太多，请减少几个", "Too many knowledge bases are selected"],
  rate_limited: ["请求太频繁，请稍后再试", "Too many requests. Try again shortly"],
  budget_exceeded: [
    () => `今天的用量已用完，${renewal()} 恢复`,
    () => `Today's budget is used up. It renews on ${renewal()}`,
  ],
  overloaded: ["现在提问的人太多，请稍后再试", "The service is busy. Try again shortly"],
  database_unavailable: ["数据库暂时不可用，请稍后重试", "The database is unavailable for now"],
  bucket_unavailable: ["文件存储暂时不可用，请稍后重试", "The bucket is unavailable for now"],
  queue_unavailable: ["任务队列暂时不可用，请稍后重试", "The queue is unavailable for now"],
  still_syncing: ["同步还在进行，请稍后重试", "A sync is still running. Try again shortly"],
  storage_failed: ["服务器无法写入，磁盘可能已满", "The server cannot write. Its disk may be full"],
  llm_not_configured: ["还没有配置大模型，请选择一个知识库", "No LLM is configured. Pick a knowledge base"],

  // The English sentence about a file says more than its code, so it is shown in full.
  file_empty: ["文件是空的。", null],
  file_no_text: ["文件里没有可以索引的文字。", null],
  file_unsupported: ["不支持这种文件格式。请另存为 PDF、Word、Excel 或文本后再试。", null],
  file_encrypted: ["文件有密码。请另存一份不带密码的再试。", null],
  file_damaged: ["文件已损坏或不完整。请重新下载或另存后再试。", null],
  file_garbled: ["文件里的文字是乱码。请重新导出，文本文件请存为 UTF-8。", null],
  file_too_large: ["文件太大。请拆分后再试。", null],
  file_inaccessible: ["打不开这个文件。请检查它是否还在，以及读取权限。", null],
  file_out_of_memory: ["读取时服务器内存不足。请稍后重试，或拆分文件。", null],
  file_interrupted: ["读取中途被打断。请重试。", null],
};

/** Adds a view's own codes, as `{code: [chinese, english]}`. A text may be a function of the error. */
export function explainFailures(table) {
  Object.assign(EXPLAINED, table);
}

export function headline(error, otherwise = t.error) {
  const words = translated(EXPLAINED)[error.code] ?? translated(BROAD)[error.code] ?? otherwise;
  return typeof words === "function" ? words(error) : words;
}

export function isExplained({ code }) {
  return Boolean(translated(EXPLAINED)[code]);
}

/** Budgets are counted by the day in UTC. */
function renewal() {
  return time(new Date().setUTCHours(24, 0, 0, 0));
}
