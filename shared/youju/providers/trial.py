"""Trying an LLM the way a question uses it."""

from llama_index.core.llms import ChatMessage
from llama_index.core.tools import FunctionTool

from youju.providers.llm import ChatModel

_REQUEST = "Call the tool `search` with the query `warranty`. Then say in three words what it found."


def calls_tools(llm: ChatModel) -> bool:
    """Whether the model calls a tool when told to. The server must then also take the result."""
    tools = [FunctionTool.from_defaults(_search, name="search", description="Search the documents.")]
    messages = [ChatMessage(_REQUEST)]
    *_, reply = llm.stream_chat(messages, tools=tools)
    if not (calls := llm.get_tool_calls_from_response(reply, error_on_no_tool_call=False)):
        return False
    results = (ChatMessage(_search(""), role="tool", additional_kwargs={"tool_call_id": c.tool_id}) for c in calls)
    list(llm.stream_chat([*messages, reply.message, *results], tools=tools))
    return True


def _search(query: str) -> str:
    return "The warranty is two years."
