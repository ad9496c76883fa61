"""The stock LlamaIndex stack as a Lambda function, for cold_start.py. Run as a script, it indexes its arguments."""

import os
import sys

from fastapi import FastAPI
from llama_index.core import Document, VectorStoreIndex
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.llms.openai import OpenAI
from llama_index.vector_stores.postgres import PGVectorStore
from mangum import Mangum

server = {"api_base": os.environ["STOCK_MODEL_URL"], "api_key": "loopback"}
address = os.environ["STOCK_DATABASE_URL"].removeprefix("postgresql")
store = PGVectorStore.from_params(
    connection_string=f"postgresql+psycopg2{address}",
    async_connection_string=f"postgresql+asyncpg{address}",
    table_name="stock",
    embed_dim=384,
    hybrid_search=True,
    perform_setup=__name__ == "__main__",
)
index = VectorStoreIndex.from_vector_store(store, OpenAIEmbedding(**server))
app = FastAPI()
handler = Mangum(app, lifespan="off")


@app.post("/api/chat")
def chat(request: dict) -> dict:
    engine = index.as_query_engine(OpenAI("gpt-4o-mini", **server), vector_store_query_mode="hybrid")
    response = engine.query(request["message"])
    return {"answer": str(response), "references": [node.text for node in response.source_nodes]}


if __name__ == "__main__":
    for text in sys.argv[1:]:
        index.insert(Document(text=text))
