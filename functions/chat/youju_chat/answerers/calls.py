"""Running a model's tool calls. Whatever is wrong with one becomes its result, so that the model can try again."""

import json
from collections.abc import Generator, Sequence
from dataclasses import replace

from llama_index.core.base.llms.types import ChatMessage, ContentBlock, TextBlock, ToolCallBlock
from pydantic import ValidationError

from youju import logs
from youju.deadline import Deadline
from youju.errors import InvalidRequestError, YoujuError, from_faults
from youju_chat.answer.citations import defused
from youju_chat.answer.escaping import escaped
from youju_chat.answer.generation import size
from youju_chat.inquiry import Language
from youju_chat.schemas import Step
from youju_chat.tools.scope import Scope
from youju_chat.tools.toolbox import offered

LEAST_RESULT_TOKENS = 200

_MOST_CALLS = 10
_ERROR_CHARS = 2000


class Calls:
    def __init__(self, scope: Scope, language: Language) -> None:
        self._scope = scope
        self._language = language
        self._tools = {tool.name: tool for tool in offered(scope)}
        self._made: set[str] = set()
        self.offers = [tool.for_llm(scope) for tool in self._tools.values()]

    def run(self, calls: Sequence[ToolCallBlock], tokens: int) -> Generator[Step, None, list[ChatMessage]]:
        """One result for each call. They share `tokens`, and what one leaves goes to the rest."""
        results: list[ChatMessage] = []
        for number, call in enumerate(calls):
            Deadline.current().raise_if_cancelled()
            left = tokens - size(results)
            try:
                if number >= _MOST_CALLS or left < LEAST_RESULT_TOKENS:
                    raise InvalidRequestError("This call was not made: there is no room for its result.")
                share = max(left // (min(len(calls), _MOST_CALLS) - number), LEAST_RESULT_TOKENS)
                blocks = yield from self._run(call, share)
            except YoujuError as error:
                if error.status >= 499:  # An outage or a client that has left, which no other call would mend.
                    raise
                blocks = [TextBlock(text=f"Error: {escaped(defused(error.message[:_ERROR_CHARS]))}")]
            results.append(ChatMessage(blocks, role="tool", additional_kwargs={"tool_call_id": call.tool_call_id}))
        return results

    def _run(self, call: ToolCallBlock, tokens: int) -> Generator[Step, None, list[ContentBlock]]:
        if (tool := self._tools.get(call.tool_name)) is None:
            raise InvalidRequestError(f"There is no such tool. Use one of: {', '.join(self._tools)}.")
        if not isinstance(call.tool_kwargs, dict):
            raise InvalidRequestError("The arguments are not a JSON object.")
        given = {name: value for name, value in call.tool_kwargs.items() if value is not None}
        try:
            arguments = tool.arguments.model_validate(given).model_dump(mode="json", exclude_defaults=True)
        except ValidationError as error:
            raise from_faults(error.errors()) from None
        if (key := json.dumps([tool.name, arguments])) in self._made:
            raise InvalidRequestError("You have made this very call, and its result is above.")
        self._made.add(key)
        yield Step(tool=tool.name, arguments=arguments, summary=tool.summary(arguments, self._language))
        with logs.stage("tools"):
            return tool.for_llm(replace(self._scope, tokens=tokens)).call(**given).blocks
