"""Answers and search results as they look in a terminal. Lines are not boxed in, so that they copy and grep whole."""

from datetime import datetime

from youju.settings import Settings
from youju_chat.inquiry import Language
from youju_chat.schemas import ChatResponse, Explanation, Reference, Related, SearchResponse, SearchResult
from youju_chat.types.filters import zone
from youju_cli import terminal
from youju_cli.terminal import excerpt, plain, say

_SPEAKERS = {"user": "User", "assistant": "AI"}
_RELATED = {"zh": "相关内容：", "en": "Related passages:"}
_CLOSEST = {"zh": "最接近的原文：", "en": "The closest passage:"}
_CARD_CHARS = 600
_SNIPPET_CHARS = 160


def show_answer(response: ChatResponse, language: Language) -> None:
    if response.model == "extractive" and response.status == "answered":
        terminal.remark(_CLOSEST[language], "dim")
    say(plain(response.answer, "" if response.status == "answered" else "yellow"))
    for note in response.notes(language):
        say(plain(f"\n! {excerpt(note, _CARD_CHARS)}", "yellow"))
    if response.related:
        say(plain(f"\n{_RELATED[language]}", "bold"))
    for passage in response.related:
        _show_heading("-  ", passage)
        say(plain(f"    {excerpt(passage.snippet, _SNIPPET_CHARS)}", "dim"))
    for reference in response.references:
        _show_heading(f"[{reference.index}]", reference)
        if response.model not in ("extractive", "curated"):
            quotes = [claim.quote for claim in response.claims if claim.quote and reference.index in claim.citations]
            own = [quote for quote in dict.fromkeys(quotes) if quote in reference.snippet] or [reference.snippet]
            for quote in own:
                say(plain(f"    {excerpt(quote, _SNIPPET_CHARS)}", "dim"))
    if response.explain:
        _show_explanation(response.explain)
    tokens = response.token_usage.total_tokens
    counts = [
        terminal.count(number, unit) for number, unit in ((len(response.steps), "step"), (tokens, "token")) if number
    ]
    made_by = ", ".join([response.model, *counts])
    terminal.remark(f"\n{response.status} ({made_by}). Follow up with --session {response.session_id}", "dim")


def show_results(response: SearchResponse) -> None:
    if named := response.date_range:
        held = "No conversation is from then." if named.empty else "Its conversations come first."
        say(plain(f"“{excerpt(named.text, _SNIPPET_CHARS)}” was read as {named.days('en')}. {held}", "yellow"))
    if not response.results:
        say("Nothing was found.")
    elif response.weak:
        say(plain("Nothing matches well. These are only the nearest.", "yellow"))
    for rank, result in enumerate(response.results, 1):
        _show_heading(f"{rank}.".ljust(3), result)
        if result.kind == "turn":
            passages = [("User", result.user_message), ("AI", result.ai_message)]
        else:
            passages = [(_SPEAKERS.get(result.role or "", ""), result.text)]
        for speaker, text in passages:
            if text:
                say(
                    "    ",
                    plain(f"{speaker}: " if speaker else "", "cyan"),
                    excerpt(_from_match(text, result.passage), _CARD_CHARS),
                )
    if response.explain:
        _show_explanation(response.explain)


def _from_match(text: str, passage: str) -> str:
    """A long text from the part that matched."""
    at = text.find(passage.strip().partition("\n")[0])
    return f"…{text[at:]}" if at > 0 and at + len(passage) > _CARD_CHARS else text


def _show_heading(marker: str, hit: SearchResult | Reference | Related) -> None:
    details = (
        hit.section,
        hit.page and f"page {hit.page}",
        hit.project and f"project {hit.project}",
        hit.created_at and str(datetime.fromisoformat(hit.created_at).astimezone(zone(None, Settings.load())).date()),
        f"score {hit.score:.2f}",
    )
    where = (f"{hit.knowledge}: {hit.source_id}" if hit.knowledge else "attached", hit.url)
    title = plain(excerpt(hit.title or hit.source_id, _SNIPPET_CHARS), "bold")
    say(f"\n{marker} ", title, *(f" · {excerpt(detail, _SNIPPET_CHARS)}" for detail in details if detail))
    # On one line, so that a name with a line break cannot pose as a reference of its own.
    say(plain("    " + "  ".join(excerpt(part, _CARD_CHARS) for part in where if part), "dim"))
    if hit.copies:
        say(plain(f"    Also in {excerpt(', '.join(copy.source_id for copy in hit.copies), _CARD_CHARS)}", "dim"))


def _show_explanation(explanation: Explanation) -> None:
    say(plain("\nSearched for: ", "bold"), explanation.query)
    stages = list(dict.fromkeys(stage for candidate in explanation.candidates for stage in candidate.scores))
    rows = (
        (
            *(f"{candidate.scores[stage]:.3f}" if stage in candidate.scores else None for stage in stages),
            candidate.source_id.rpartition("/")[2],
            excerpt(candidate.preview, 30),
        )
        for candidate in explanation.candidates
    )
    terminal.say_table((*stages, "source", "passage"), rows)
    for note in explanation.notes:
        say(plain(note, "yellow"))
    if gate := explanation.gate:
        say(
            plain("Gate: ", "bold"),
            f"{gate.status}, score {gate.score:.3f}, threshold {gate.threshold:.3f}. {gate.reason}",
        )
