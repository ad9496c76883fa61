"""A shop's documents and a team's conversations, written for the retrieval tests. The labels are model-labelled."""

MODELS = range(200, 230)


def watts(model):
    return 1000 + 15 * (model - 200)


def months(model):
    return 12 + model - 200


def manual(model):
    """The manuals differ only in their numbers, and X201 alone mentions a child lock."""
    lock = "\n\n## 童锁\n\n长按保温键三秒即可开启童锁。" if model == 201 else ""
    return {
        "id": f"x{model}",
        "title": f"X{model} 电热水壶说明书",
        "url": f"https://shop.example/item?id={model}",
        "metadata": {"product_id": f"X{model}", "sku_id": f"X{model}-BLK"},
        "text": f"## 规格\n\n额定功率为 {watts(model)} 瓦。壶身容量为 1.5 升。\n\n"
        f"## 售后\n\n整机保修期为 {months(model)} 个月，自签收之日起计算。{lock}",
    }


GENERAL = [
    {
        "id": "returns",
        "title": "退换货政策",
        "url": "https://shop.example/help/returns",
        "text": "商品签收后七天内可以无理由退货。退货运费由买家承担，质量问题除外。退款在三个工作日内原路返回。",
    },
    {
        "id": "faq",
        "title": "常见问题",
        "text": "问：可以开发票吗？\n答：下单时填写抬头，电子票据会在发货后寄到您的邮箱。\n\n"
        "问：支持哪些付款方式？\n答：微信、支付宝和银行卡都可以。\n\n问：多久发货？\n答：工作日下午四点前的订单当天寄出。",
    },
    {
        "id": "purifier",
        "title": "星云净水器",
        "text": "星云净水器的滤芯每六个月更换一次。\n\n## 安装\n\n安装由师傅上门完成，费用为八十元。",
    },
    {
        "id": "conditioner",
        "title": "山岚空调",
        "text": "山岚空调的滤网每两周清洗一次。\n\n## 安装\n\n安装由师傅上门完成，费用为两百元。",
    },
    {
        "id": "members",
        "title": "會員制度",
        "text": "會員積分的有效期為兩年，過期後自動清零。每消費十元可獲得一點積分。",
    },
    {
        "id": "errors",
        "title": "Gateway troubleshooting",
        "text": "| Code | Cause | Remedy |\n|---|---|---|\n| ERR_4470 | The certificate expired | Renew it |\n"
        "| ERR_4471 | The clock drifted | Enable NTP |\n| ERR_4472 | The disk is full | Rotate the logs |",
    },
    {
        "id": "sdk",
        "title": "SDK notes",
        "text": "Call getUserById to load one account.\n\n## Paging\n\nSet max_page_size to at most 500.\n\n"
        "## Releases\n\nWebhooks arrived in v2.1 of the client.",
    },
    {
        "id": "shipping",
        "title": "International shipping",
        "text": "We ship to forty countries. Parcels to Europe arrive within nine working days. "
        "Customs duties are paid by the recipient.",
    },
    {
        "id": "router",
        "title": "Falcon router guide",
        "text": "The Falcon router covers 120 square metres.\n\n## Resetting\n\nTo restore the factory settings:\n\n"
        "1. Unplug the network cable.\n2. Hold the rear button for ten seconds.\n3. Wait for the blue light.\n\n"
        "## Warranty\n\nThe warranty lasts three years.",
    },
    {
        "id": "prices",
        "title": "秋季新品",
        "text": "| 型号 | 价格 | 上市日期 |\n|---|---|---|\n| X225 | 199 | 9 月 1 日 |\n| X226 | 259 | 9 月 8 日 |\n"
        "| X227 | 329 | 10 月 9 日 |",
    },
    {
        "id": "policy",
        "title": "IT policy",
        "text": "Laptops are replaced every three years. Passwords must have at least 14 characters. "
        "The VPN is required on public networks. Backups run nightly and are kept for 35 days.",
    },
    {
        "id": "camera",
        "title": "Heron camera guide",
        "text": "The Heron camera records in 4K.\n\n## Warranty\n\nThe warranty lasts eighteen months.",
    },
]


def conversation(id, title, *contents, **fields):
    messages = [{"role": ("user", "assistant")[at % 2], "content": content} for at, content in enumerate(contents)]
    return {"id": id, "title": title, "messages": messages, **fields}


CONVERSATIONS = [
    conversation(
        "queue",
        "Background jobs",
        "Which message queue should we pick for the billing jobs?",
        "Go with SQS. Nobody has to operate it, and failed jobs land in a dead-letter queue.",
        "Our staging database listens on port 5433.",
        "Noted.",
    ),
    conversation(
        "cache",
        "缓存设计讨论",
        "商品详情页的缓存应该多久过期？",
        "建议设为五分钟，并加上随机抖动，避免同时失效。",
    ),
]
