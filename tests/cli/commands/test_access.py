import pytest

from tests.support.shop import WARRANTY

SIGN_IN = {
    "YOUJU_PUBLIC_URL": "http://127.0.0.1:1",
    "YOUJU_OIDC_ISSUER": "http://127.0.0.1:1",
    "YOUJU_OIDC_CLIENT_ID": "youju",
    "YOUJU_OIDC_MEMBERS": "@example.com",
}
SHOP = ("keys", "create", "--name", "shop", "--role", "chat", "--origin")


@pytest.fixture
def manual(tmp_path):
    (path := tmp_path / "kettle.md").write_text("# Kettle\n\nThe X200 kettle has a warranty of two years.")
    return path


def test_once_sign_in_was_on_a_command_without_its_settings_makes_closed_bases(youju, manual):
    youju("ingest", manual, "-k", "earlier").succeeded()
    youju("knowledge", "list", **SIGN_IN).succeeded()
    youju("ingest", manual, "-k", "later").succeeded()
    assert "All members" in youju("knowledge", "readers", "earlier").out
    assert youju("knowledge", "readers", "later").out.strip() == "Readers: admins"
    assert "limited to certain readers" in youju(*SHOP, "https://shop.example", "-k", "later").err
    youju("knowledge", "readers", "later", "group:hr").succeeded()
    youju("knowledge", "rename", "later", "pay").succeeded()
    assert youju("knowledge", "readers", "pay").out.strip() == "Readers: admins; group:hr"
    assert "All members" in youju("knowledge", "readers", "pay", "--all-members").out


def test_a_key_with_origins_names_its_bases_or_an_assistants_and_says_its_limits(youju, client, manual):
    youju(*SHOP, "https://shop.example").failed_with("Name the knowledge bases")
    youju(*SHOP, "https://a.example,https://b.example", "-k", "faq").failed_with("is a list")
    youju(*SHOP, "https://shop.example", "--assistant", "support").failed_with("No assistant is named")
    youju("ingest", manual, "-k", "faq").succeeded()
    client.put("/api/knowledge/empty")
    for name, base in (("support", "faq"), ("blank", "empty")):
        client.put(f"/api/assistants/{name}", json={"knowledge": [base]})
    assert "two years" in youju("ask", WARRANTY, "--assistant", "support").out
    assert "two years" not in youju("ask", WARRANTY, "--assistant", "blank").out
    assert "200,000 tokens a day" in youju(*SHOP, "https://shop.example", "--assistant", "support").err
    [key] = youju("keys", "list", "--json").json["keys"]
    assert (key["assistant"], key["knowledge"]) == ("support", ["faq"])
