"""Parameters that come in the query or in a form, as a Spring service takes them."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request

from youju.errors import InvalidRequestError


def query_or_form(name: str, *, required: bool = True) -> Any:
    """A dependency that gives the parameter's text, which is empty where an optional one is left out."""

    async def value(
        request: Request, in_query: Annotated[str, Query(alias=name, description="Or a form's field")] = ""
    ) -> str:
        given = in_query or (await request.form()).get(name, "")
        if not isinstance(given, str) or (required and not given):
            raise InvalidRequestError(f"Give {name} as text, in the query or in a form.")
        return given

    return Depends(value)
