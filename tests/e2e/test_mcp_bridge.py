"""The manual's entry for Claude Desktop, run as that program would run it."""

import asyncio
import json
import os
import re
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.support.service import client_for
from tests.support.shop import WARRANTY, stock
from youju.db.keys import Keys

pytestmark = pytest.mark.packaging


def test_the_bridge_carries_the_key_to_a_server(runtime, serve, tmp_path):
    stock(client_for(runtime))
    secret, _ = Keys(runtime.database).create("desktop", "chat")
    manual = (Path(__file__).parents[2] / "docs" / "integrations.md").read_text()
    (text,) = (block for block in re.findall(r"```json\n(.*?)```", manual, re.DOTALL) if "mcp-remote" in block)
    entry = json.loads(text.replace("https://example.com/prod", serve(runtime)).replace("yj_...", secret))
    bridge = entry["mcpServers"]["youju"]
    bridge["env"] |= {**os.environ, "MCP_REMOTE_CONFIG_DIR": str(tmp_path)}

    async def search():
        async with Client(StdioServerParameters(**bridge, cwd=tmp_path), mode="legacy") as session:
            return await session.call_tool("search", {"query": WARRANTY})

    assert asyncio.run(search()).structured_content["results"][0]["source_id"] == "kettle"
