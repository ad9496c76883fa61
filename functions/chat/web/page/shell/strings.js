// Labels of signing in and out, in Chinese and English.

import { translated } from "../../common/language.js";
import { pageStrings } from "../parts/strings.js";

export const t = translated({
  ...pageStrings,
  signIn_too_many_groups: [
    "这个账号所在的组太多，登录服务没有把组告诉有据。请管理员改用应用角色，或只发送分配给有据的组",
    "This account is in too many groups, so the provider left them out. Ask an admin to use app roles, or to send only the groups assigned to Youju",
  ],
  signOutAnyway: ["退出", "Sign out"],
  onlyAdminKey: [
    "这是唯一的管理员密钥，退出后本浏览器就不再记得它。请先把它复制到安全的地方，否则只能在服务器上另建一个。",
    "This is the only admin key, and this browser forgets it when you sign out. Copy it to a safe place first, or a new one must be made on the server.",
  ],
  copyKey: ["复制密钥", "Copy the key"],
});
