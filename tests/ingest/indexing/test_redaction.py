import io
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from youju.sources import Conversation, Document, Message, Original, Picture
from youju_ingest.indexing.redaction import MARK, redact, redact_document

# Keys are put together here, so that no scanner takes this file for a leak.
RANDOM = "q7Zr2Lw9Xc4Vb1Nm8Kd3Hs6Gf0Jt5PyAu2Ei9Oa4"
HEX = "9f86d081884c7d659a2feaa0c55ad015"
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM}\n{RANDOM}"
KEYS = [
    f"sk-{RANDOM}",
    f"sk-{HEX}",
    f"sk-proj-{RANDOM}_{RANDOM}",
    f"sk-ant-api03-{RANDOM}-AA",
    f"AKIA{RANDOM[:16].upper()}",
    f"LTAI{RANDOM[:20]}",
    f"ghp_{RANDOM[:36]}",
    f"github_pat_{RANDOM}_{RANDOM}",
    f"glpat-{RANDOM[:20]}",
    f"xoxb-1234567890-{RANDOM}",
    f"AIza{RANDOM[:35]}",
    f"sk_live_{RANDOM}",
    f"hf_{RANDOM[:34]}",
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    f"123456789:AA{RANDOM[:33]}",
    f"{PEM}\n-----END RSA " + "PRIVATE KEY-----",
    (f"{PEM}\n-----END RSA " + "PRIVATE KEY-----").replace("\n", "\\n"),
    PEM,
]


def redacted(text):
    chat, count = redact(Conversation("c", (Message("m", "user", text),)))
    return chat.messages[0].content, count


@pytest.mark.parametrize("key", KEYS)
def test_a_key_is_removed_wherever_it_stands(key):
    for template in ["{}", "Use {} please.", "我的密钥是{}，对吗", 'API_KEY="{}"', "Bearer {}", "`{}`"]:
        assert redacted(template.format(key)) == (template.format(MARK), 1)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("postgres://ada:{}@db.example:5432/shop", "p@ss:w0rd"),
        ("redis://:{}@cache", "swordfish"),
        ("mysql://root:{}@localhost/db", "123456"),
        ("ada:{}@tcp(db:3306)/shop", "swordfish"),
        ("aws_secret_access_key = {}", "wJ4l/K7MD+" + RANDOM[:30]),
        ('{{"apiKey": "{}"}}', HEX),
        ("aws_secret_access_key: {}", "bKelmXUtnFOMA/R7MDANG/cPxRfiCYSAMPLEKEYS"),
        ("token: {}", "abcdefghijklmnopqrstuvwxyz123456"),
        ("export AMAP_KEY={}", HEX),
        ("x-api-key: {}", "123e4567-e89b-42d3-a456-426614174000"),
        ("https://api.example/v1?access_token={}&page=2", RANDOM),
        ("Authorization: Basic {}", "YWRhOnN3b3JkZmlzaA=="),
        ("my API key is {}.", RANDOM),
        ("DB_PASSWORD={}", "hunter2!"),
        ("PGPASSWORD={} psql", "swordfish"),
        ("password: '{}'", "Tr0ub4dor&3"),
        ('db.connect(password="{}")', "swordfish"),
        ("Server=db;Pwd={};", "Abc@12345"),
        ("数据库密码是{}，别外传", "Abc@12345"),
        ("curl -u ada:{} https://api.example", "hunter2!"),
        ("https://hooks.slack.com/services/{}", f"T000/B000/{RANDOM}"),
    ],
)
def test_a_secret_is_known_by_what_stands_before_it(template, secret):
    assert redacted(template.format(secret)) == (template.format(MARK), 1)


@pytest.mark.parametrize(
    "text",
    [
        f"commit {HEX}5ad015a3, sha256:{HEX * 2}, id 123e4567-e89b-42d3-a456-426614174000",
        f'"integrity": "sha512-{RANDOM}=="',
        "task-management-system-overview-2026 and sk-circle-fade-in-animation",
        "api_key = os.environ['OPENAI_API_KEY']; token = self.oauth2_access_token",
        "const token = getAccessTokenFromCookie2(request)",
        "token = convertBase64ToUint8Array(value)",
        "secret: my-application-tls-secret-v2",
        "API_KEY=your_api_key_here, sk-xxxxxxxxxxxxxxxxxxxxxxxx, Bearer YOUR_ACCESS_TOKEN",
        "credentials = /home/ada/.config/gcloud/application_default_2026.json",
        "max_token=4096, password: str, password = hash_sha256(raw), password=form.password1",
        'password: "${DB_PASSWORD}", password: "Password", "password": "Must have 8 characters"',
        "The password is required. 密码是必填的，token 是 JWT。",
        "postgres://user:password@host and postgres://user:${PASS}@host",
        "https://example.com:8443/a@b and git@github.com:ada/shop.git and http://localhost:3000/@vite/client",
        "-----BEGIN PUBLIC KEY-----\n" + RANDOM,
        "A file that opens with -----BEGIN " + "PRIVATE KEY----- is PKCS#8.",
    ],
)
def test_code_hashes_and_prose_are_left_alone(text):
    assert redacted(text) == (text, 0)


def test_titles_and_replies_are_covered_too():
    chat, count = redact(Conversation("c", (Message("m", "assistant", f"{KEYS[0]} {KEYS[4]}"),), title=KEYS[0]))
    assert (chat.title, chat.messages[0].content, count) == (MARK, f"{MARK} {MARK}", 2)


@given(st.text(string.ascii_letters + " \n，密码:="), st.sampled_from(KEYS[:-1]), st.text("abc \n。"))
def test_no_key_survives_and_a_second_pass_changes_nothing(before, key, after):
    once, _ = redacted(f"{before} {key} {after}")
    assert key not in once
    assert redacted(once) == (once, 0)


@pytest.mark.parametrize(
    ("name", "syntax", "template", "secret"),
    [
        ("config.yaml", "code", "db:\n  user: shop\n  password: {}\n  port: 5432", "swordfish"),
        ("config.yaml", "code", 'db:\n  Password: "{}"  # rotate yearly', "correct-horse"),
        ("config.yaml", "code", "smtp:\n  pass: {}", "MyPassword2026"),
        ("app.properties", "code", "spring.datasource.password={}", "root"),
        ("app.ini", "code", "[db]\npassword = {}", "swordfish"),
        ("appsettings.json", "plain", "Db.Password: {}", "swordfish"),
        ("settings.xml", "plain", "<server><password>{}</password></server>", "swordfish"),
        ("deploy.sh", "code", "# the password is {} for now", "Abc@12345"),
        ("setup.md", "markdown", "```yaml\ndb:\n  password: {}\n```", "Abc@12345"),
        ("setup.md", "markdown", "Set `DB_PASSWORD={}` first.", "Abc@12345"),
        ("setup.md", "markdown", '{{"dbPassword": "{}"}}', "Abc@12345"),
        ("setup.md", "markdown", "connect({{ user: 'shop', password: '{}' }})", "Abc@12345"),
        ("setup.docx", "markdown", "连接 mysql://root:{}@db/shop 即可。", "123456"),
        ("setup.pdf", "markdown", "The API key is {}.", RANDOM),
        ("setup.pdf", "markdown", "The service's password is {}.", RANDOM),
        ("pod.yaml", "code", '- name: DB_PASSWORD\n  value: "{}"', "Pq7xLm29vv"),
        ("task.json", "code", '{{"env":[{{"name":"DB_PASSWORD","value":"{}"}}]}}', "Pq7xLm29vv"),
        ("beans.xml", "code", '<property name="password" value="{}"/>', "Pq7xLm29vv"),
        ("wp-config.php", "code", "define('DB_PASSWORD', '{}');", "Pq7xLm29vv"),
        ("config.yaml", "code", 'database:\n  password: "{}"', "p@ss w0rd#1"),
        ("setup.md", "markdown", "Run `mysql -u root -p{}` there.", "Pq7xLm29vv"),
        ("notes.txt", "plain", "Use {} there.", KEYS[0]),
    ],
)
def test_a_machine_credential_is_removed_from_any_document(name, syntax, template, secret):
    document = redact_document(Document(name, template.format(secret), syntax=syntax))
    assert (document.text, document.redactions) == (template.format(MARK), 1)
    assert redact_document(document) == document


@pytest.mark.parametrize("syntax", ["markdown", "plain"])
@pytest.mark.parametrize(
    "text",
    [
        "The guest network's password is Sunflower-2026!",
        'The guest network\'s password is "Sunflower-2026!".',
        "Wi-Fi password: Welcome2026",
        "Network: Guest\nPassword: Welcome2026",
        "- **Password:** `Welcome2026`",
        "访客网络的密码是 Abc@12345。",
        "WiFi密码：88886666",
        "新员工的初始密码为Abc@12345，首次登录后修改。",
    ],
)
def test_a_password_that_a_handbook_tells_its_reader_stays(text, syntax):
    document = redact_document(Document("handbook", text, syntax=syntax))
    assert (document.text, document.redactions) == (text, 0)


@pytest.mark.parametrize(
    "line",
    ["password: ${DB_PASSWORD}", "password: string", "password:\n  type: text", "password: *shared", "password: null"],
)
def test_a_setting_that_holds_no_password_stays(line):
    assert redact_document(Document("a.yaml", line, syntax="code")).text == line


def test_metadata_is_covered_too():
    document = redact_document(Document("a", "Text", metadata={"owner": "Ada", "ci": {"api_key": [HEX], "runs": 3}}))
    assert (document.metadata, document.redactions) == ({"owner": "Ada", "ci": {"api_key": [MARK], "runs": 3}}, 1)


def test_a_picture_that_shows_a_credential_goes_and_the_others_keep_their_place():
    parts = ["Port 9107", f"Key {KEYS[0]}", "Queue three"]
    text = "\n".join(parts)
    pictures = tuple(Picture(part, "", text.index(part), text.index(part) + len(part)) for part in parts)
    document = redact_document(Document("a", text, pictures=pictures))
    assert [document.text[picture.start : picture.end] for picture in document.pictures] == [parts[0], parts[2]]


@pytest.mark.parametrize(("script", "is_kept_back"), [("count = 3", False), (f"key = '{KEYS[0]}'", True)])
def test_a_credential_that_only_the_original_holds_keeps_it_back(script, is_kept_back):
    original = Original("a.html", 0, "", lambda: io.BytesIO(f"<script>{script}</script><p>Text".encode()))
    assert redact_document(Document("a.html", "Text", original=original)).has_hidden == is_kept_back
