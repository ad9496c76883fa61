"""Amazon Bedrock: its address and signatures, Cohere's and Titan's embeddings, and Rerank.

boto3 finds the region, endpoint and credentials, and botocore signs and decodes. The bytes travel by `HttpClient`,
because a boto3 call cannot be interrupted.
"""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from urllib.parse import quote

import boto3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import ReadOnlyCredentials
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from pydantic import AliasChoices, AliasPath, BaseModel, Field

from youju.errors import ProviderUnavailableError, SetupError
from youju.providers.base import Prefixes, Vectors
from youju.providers.hosted.models import HostedEmbedder, HostedReranker, scores, unit_vectors
from youju.providers.hosted.service import Service

DEFAULT_EMBEDDER = "cohere.embed-multilingual-v3"
DEFAULT_RERANKER = "cohere.rerank-v3-5:0"
_COHERE_BATCH = 96
_TITAN_CALLS_AT_ONCE = 8


class BedrockServer:
    credentials_hint = "the AWS credentials, their IAM policy, and the account's access to the model"

    def __init__(self, kind: str, service: str) -> None:
        self.address_hint = f"YOUJU_{kind}_MODEL, and that the AWS region offers it"
        try:
            self._session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
            self._meta = self._session.client(service).meta  # type: ignore[call-overload]
        except BotoCoreError as error:
            raise SetupError(f"Bedrock cannot be used: {error} Check AWS_REGION and AWS_PROFILE.") from error

    def arn(self, model: str) -> str:
        if model.startswith("arn:"):
            return model
        return f"arn:{self._meta.partition}:bedrock:{self._meta.region_name}::foundation-model/{model}"

    def url(self, path: str) -> str:
        return f"{self._meta.endpoint_url.rstrip('/')}{path}"

    def authorization(self, url: str, body: bytes) -> Mapping[str, str]:
        request = AWSRequest("POST", url, {"Content-Type": "application/json"}, body)
        SigV4Auth(self._credentials(), self._meta.service_model.signing_name, self._meta.region_name).add_auth(request)
        return dict(request.headers.items())

    def secrets(self) -> Iterable[str]:
        credentials = self._credentials()
        return filter(None, (credentials.access_key, credentials.secret_key, credentials.token))

    def _credentials(self) -> ReadOnlyCredentials:
        try:
            if credentials := self._session.get_credentials():
                return credentials.get_frozen_credentials()
            raise NoCredentialsError
        except (BotoCoreError, ClientError) as error:
            raise ProviderUnavailableError(
                f"Bedrock needs AWS credentials, and none could be had ({type(error).__name__}). "
                "Set AWS_PROFILE or the key variables, or sign in again."
            ) from None


def model_path(model: str, operation: str) -> str:
    return f"/model/{quote(model, safe='')}/{operation}"


class _CohereVectors(BaseModel):
    rows: list[list[float]] = Field(validation_alias=AliasChoices(AliasPath("embeddings", "float"), "embeddings"))


class _TitanVector(BaseModel):
    embedding: list[float]


def embedder(model: str, prefixes: Prefixes) -> HostedEmbedder:
    service = Service("embedding provider", BedrockServer("EMBEDDING", "bedrock-runtime"))
    path = model_path(model, "invoke")

    def cohere(is_query: bool, texts: list[str]) -> list[Vectors]:
        body = {"texts": texts, "input_type": "search_query" if is_query else "search_document"}
        return service.call(
            path, body, lambda reply: unit_vectors(_CohereVectors.model_validate_json(reply).rows, len(texts))
        )

    def titan_one(text: str) -> Vectors:
        return service.call(
            path,
            {"inputText": text},
            lambda reply: unit_vectors([_TitanVector.model_validate_json(reply).embedding], 1),
        )[0]

    def titan(_is_query: bool, texts: list[str]) -> list[Vectors]:
        with ThreadPoolExecutor(len(texts)) as pool:
            calls = [pool.submit(copy_context().run, titan_one, text) for text in texts]
        return [call.result() for call in calls]

    if "cohere.embed" in model:
        return HostedEmbedder(model, cohere, _COHERE_BATCH, prefixes)
    if "titan-embed" in model:
        return HostedEmbedder(model, titan, _TITAN_CALLS_AT_ONCE, prefixes)
    raise SetupError(f"On Bedrock, YOUJU_EMBEDDING_MODEL must be a Cohere or Titan model, such as {DEFAULT_EMBEDDER}.")


def reranker(model: str) -> HostedReranker:
    server = BedrockServer("RERANK", "bedrock-agent-runtime")
    service = Service("reranking provider", server, optional=True)

    def send(query: str, passages: list[str]) -> list[float]:
        documents = ({"type": "TEXT", "textDocument": {"text": passage}} for passage in passages)
        choice = {"modelConfiguration": {"modelArn": server.arn(model)}, "numberOfResults": len(passages)}
        body = {
            "queries": [{"type": "TEXT", "textQuery": {"text": query}}],
            "sources": [{"type": "INLINE", "inlineDocumentSource": document} for document in documents],
            "rerankingConfiguration": {"type": "BEDROCK_RERANKING_MODEL", "bedrockRerankingConfiguration": choice},
        }
        return service.call("/rerank", body, lambda reply: scores(reply, len(passages)))

    return HostedReranker(model, send)
