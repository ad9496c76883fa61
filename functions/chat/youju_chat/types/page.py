from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class PageContext:
    """The page on which a question was asked. `url` has no query, fragment or password, since those hold secrets.

    `whole_url` has them. It serves only to find the page's own source, and is neither kept nor shown to a model.
    """

    product_id: str | None = None
    sku_id: str | None = None
    url: str | None = None
    whole_url: str | None = field(default=None, compare=False, repr=False)

    @property
    def subject(self) -> str:
        return self.product_id or self.sku_id or self.url or ""
