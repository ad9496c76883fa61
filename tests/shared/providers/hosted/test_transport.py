"""What goes over the wire: TLS, proxies, kept connections, and Bedrock's requests beside boto3's own."""

import datetime
import json
import ssl
import subprocess
import sys
import threading

import boto3
import pytest
from botocore.auth import AUTH_TYPE_MAPS, SigV4Auth
from llama_index.core.llms import ChatMessage
from werkzeug.serving import make_ssl_devcert

from tests.support.models.server import ModelServer, Reply
from youju.deadline import Deadline
from youju.errors import CancelledError, ProviderUnavailableError, SetupError
from youju.providers import load_embedder, load_llm, load_reranker
from youju.settings import Settings

pytestmark = pytest.mark.usefixtures("short_pauses")

QUESTION = [ChatMessage("Be brief.", role="system"), ChatMessage("保修多久？")]


def answer(settings):
    return list(load_llm(settings, settings.models[0]).stream_chat(QUESTION, temperature=0))[-1].message.content


def test_tls_is_verified_and_can_be_interrupted(tmp_path, monkeypatch):
    certificate, key = make_ssl_devcert(str(tmp_path / "server"), host="localhost")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = ModelServer()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    settings = Settings(llm_base_url=f"https://localhost:{server.server_port}", llm_model="m")
    with server:
        with pytest.raises(ProviderUnavailableError, match="certificate"):
            answer(settings)
        monkeypatch.setenv("SSL_CERT_FILE", certificate)
        server.chat.script("两年", Reply(then="hang"))
        assert answer(settings) == "两年"
        llm, deadline = load_llm(settings, "m"), Deadline(600)
        with deadline.active(), pytest.raises(CancelledError):
            stream = llm.stream_chat(QUESTION)
            next(stream)
            threading.Timer(0.05, deadline.cancel).start()
            list(stream)


def test_a_proxy_is_used_except_for_this_machine(model_server, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:pass@"))
        monkeypatch.setenv("no_proxy", "")
        answer(Settings(**model_server.settings))
        monkeypatch.setattr("youju.http_client._THIS_MACHINE", ())
        answer(Settings(**model_server.settings))
    (proxied,) = proxy.chat.requests
    assert (proxied.path, len(model_server.chat.requests)) == (f"{model_server.url}/v1/chat/completions", 1)
    assert proxied.headers["proxy-authorization"] == "Basic bWU6cGFzcw=="


def test_a_connection_is_kept_even_when_an_earlier_request_is_cancelled_late(model_server, monkeypatch):
    accepted, accept = [], model_server.get_request
    monkeypatch.setattr(model_server, "get_request", lambda: accepted.append(1) or accept())
    monkeypatch.setattr("youju.http_client._DRAIN_SECONDS", 10)
    llm = load_llm(Settings(**model_server.settings), "m")
    for _ in range(3):
        with Deadline(60).active() as deadline:
            list(llm.stream_chat(QUESTION))
        deadline.cancel()
    assert len(accepted) == 1


def test_bedrock_requests_are_valid_and_signed_as_boto3_signs_them(hosted_settings, model_server, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "testing-token")
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: datetime.datetime(2026, 1, 1))
    # Where awscrt is installed, boto3 would sign in native code, whose clock and body the test cannot set.
    monkeypatch.setitem(AUTH_TYPE_MAPS, "v4", SigV4Auth)
    # boto3 spaces its JSON otherwise, so both sides sign the body's meaning instead of its bytes.
    monkeypatch.setattr("botocore.auth.SigV4Auth.payload", lambda _, request: canonical(request.body))
    settings = hosted_settings("llm", "embedding", "rerank", bedrock=True)
    answer(settings)
    load_llm(settings, settings.llm_model).chat(QUESTION)
    load_embedder(settings).embed_query("a")
    load_reranker(settings).score("a", ["b"])

    def sent():
        endpoints = (model_server.chat, model_server.embeddings, model_server.rerank)
        requests = [endpoint.requests.pop(0) for endpoint in endpoints for _ in tuple(endpoint.requests)]
        return [(request.path, request.headers["authorization"], request.body) for request in requests]

    ours = sent()
    streamed, buffered, embedded, reranked = (body for _, _, body in ours)
    runtime, agents = map(boto3.Session().client, ("bedrock-runtime", "bedrock-agent-runtime"))
    events = list(runtime.converse_stream(modelId=settings.llm_model, **streamed)["stream"])
    assert events[1]["contentBlockDelta"]["delta"]["text"] and events[-1]["metadata"]["usage"]["inputTokens"]
    assert runtime.converse(modelId=settings.llm_model, **buffered)["output"]["message"]["content"]
    runtime.invoke_model(modelId=settings.embedding_model, body=json.dumps(embedded), contentType="application/json")
    assert agents.rerank(**reranked)["results"][0]["relevanceScore"]
    assert sent() == ours


def canonical(body):
    return json.dumps(json.loads(body), sort_keys=True)


def test_bedrock_without_a_region_or_credentials_says_so(hosted_settings, monkeypatch):
    settings = hosted_settings("llm", bedrock=True)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(ProviderUnavailableError, match="needs AWS credentials"):
        answer(settings)
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    with pytest.raises(SetupError, match="AWS_REGION"):
        answer(settings)


def test_hosted_models_import_no_sdk_and_no_local_runtime(hosted_settings):
    hosted_settings("llm", "embedding", "rerank")
    program = """
import sys
from youju import providers
from youju import settings
chosen = settings.Settings()
providers.load_llm(chosen, "m").complete("a"), providers.load_embedder(chosen), providers.load_reranker(chosen)
print(*{"openai", "boto3", "onnxruntime", "tokenizers", "huggingface_hub"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
