"""Keeps the curated answers for one product away from another product's page."""

from pydantic import InstanceOf

from youju.db.insights.curated import CuratedQuestions
from youju.text.pages import product_key
from youju_chat.types.hits import Hit, Stage
from youju_chat.types.query import Query


class ProductAnswers(Stage):
    """Such an answer need not name its product, so a reader would take it for the page's."""

    curated: InstanceOf[CuratedQuestions]

    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        page = product_key(query.page.product_id)
        others = {hit.source for hit in hits if page and hit.metadata.get("product_id", page) != page}
        barred = self.curated.among(others) if others else set()
        return [hit for hit in hits if hit.source not in barred]
