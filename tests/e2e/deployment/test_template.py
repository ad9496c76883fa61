"""The CloudFormation template that osls makes."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts

from infra.bundles import ROOT
from infra.stack import Stack
from tests.support.deployment import Template
from youju.settings import Settings
from youju.web.app import create_app
from youju_chat import app as chat
from youju_ingest import app as ingest

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(900)]

FUNCTIONS = ("chat", "stream", "ingest", "worker", "manage")
STREAMED = {
    ("POST", "/api/chat/stream"),
    ("GET", "/api/v1/ai/generate_stream"),
    ("GET", "/api/v1/ai/generate_stream_rag"),
    ("POST", "/v1/chat/completions"),
}
SECRET = "arn:aws:secretsmanager:us-east-1:123456789012:secret:youju-AbCdEf"
PROFILE = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123"
EXISTING = ("databaseUrl=postgresql://db.internal/youju?sslmode=require", f"databaseSecretArn={SECRET}")


def packaged_with(folder, *parameters):
    """In a copy of the project, with empty zips, since osls would replace the real .serverless folder."""
    shutil.copy(ROOT / "serverless.yml", folder)
    shutil.copytree(ROOT / "infra", folder / "infra")
    (folder / "dist").mkdir()
    for name in ("chat", "ingest"):
        zipfile.ZipFile(folder / "dist" / f"{name}.zip", "w").close()
    options = (f"--param={parameter}" for parameter in parameters)
    subprocess.run([ROOT / "node_modules/.bin/osls", "package", *options], cwd=folder, check=True)
    return Template(folder / ".serverless")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return packaged_with(tmp_path_factory.mktemp("default"))


@pytest.fixture(scope="module")
def customised(tmp_path_factory):
    return packaged_with(
        tmp_path_factory.mktemp("customised"),
        *EXISTING,
        "subnetIds=subnet-0123456789abcdef0,subnet-0123456789abcdef1",
        "securityGroupIds=sg-0123456789abcdef0",
        f"llmModel=us.amazon.nova-pro-v1:0,amazon.nova-lite-v1:0,{PROFILE}",
        "embeddingBaseUrl=https://models.example/v1",
        "embeddingModel=text-embedding-v4",
        "embeddingKeySecret=youju/embedding",
        "rerankModel=cohere.rerank-v3-5:0",
        "sessionRetentionDays=30",
        "alarmEmail=ops@example.com",
        "oidcIssuer=https://id.example",
        "oidcClientId=youju",
        f"oidcClientSecretArn={SECRET}",
        "oidcMembers=@example.com,group:hr",
    )


def endpoints(app):
    """Each method and path, from the routes themselves, so that those left out of OpenAPI count too."""
    return {(method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods}


def actions(template, function):
    return {action for statement in template.statements(function) for action in statement["Action"]}


def variables(template, function):
    return template.function(function)["Environment"]["Variables"]


def schedules(template):
    rules = template.of_type("AWS::Events::Rule").values()
    return {json.loads(rule["Targets"][0]["Input"])["action"]: rule["State"] for rule in rules}


def test_cfn_lint_passes(template, customised):
    linter = Path(sys.executable).with_name("cfn-lint")
    result = subprocess.run([linter, template.path, customised.path], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_route_reaches_its_function(template, runtime):
    chat_routes = endpoints(create_app(runtime, chat.routers(runtime)))
    ingest_routes = endpoints(create_app(runtime, ingest.routers(runtime))) - endpoints(create_app(runtime, []))
    assert chat_routes > STREAMED
    assert ("POST", "/api/v1/rag/file/upload") in ingest_routes
    for owner, routes in (("chat", chat_routes), ("ingest", ingest_routes)):
        for method, pattern in routes:
            path = re.sub(r"{.*?}", "x", pattern)
            function, integration = template.route(method, path)
            streams = (method, path) in STREAMED
            assert function == ("stream" if streams else owner), (method, pattern)
            assert (integration.get("ResponseTransferMode") == "STREAM") == streams
            assert ("response-streaming-invocations" in json.dumps(integration["Uri"])) == streams
            assert integration.get("TimeoutInMillis", 29_000) == template.function(function)["Timeout"] * 1000
            assert template.route("OPTIONS", path)[0] == owner


def test_the_gateway_suits_streams_and_uploads(template):
    (api,) = template.of_type("AWS::ApiGateway::RestApi").values()
    assert api["EndpointConfiguration"]["Types"] == ["REGIONAL"]
    assert api["BinaryMediaTypes"] == ["*/*"]
    assert [name for name in FUNCTIONS if "AWS_LAMBDA_EXEC_WRAPPER" in variables(template, name)] == ["stream"]
    assert Settings().request_timeout < template.function("chat")["Timeout"]
    assert Settings().stream_timeout < template.function("stream")["Timeout"]


def test_the_queue_is_wired_for_long_files_and_faults(template):
    (mapping,) = template.of_type("AWS::Lambda::EventSourceMapping").values()
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert mapping["ScalingConfig"] == {"MaximumConcurrency": 2}
    queue, worker = template.resources["Queue"]["Properties"], template.function("worker")
    assert queue["VisibilityTimeout"] >= 6 * worker["Timeout"]
    assert queue["RedrivePolicy"]["maxReceiveCount"] >= 5
    assert worker["RecursiveLoop"] == "Allow"


def test_nothing_keeps_aurora_awake(template):
    database = template.resources["Database"]["Properties"]
    assert database["ServerlessV2ScalingConfiguration"]["MinCapacity"] == 0
    assert not template.of_type("AWS::RDS::DBProxy")
    assert schedules(template) == {"sync_due": "ENABLED", "prune": "DISABLED"}


def test_the_database_is_protected_until_a_parameter_says_otherwise(template, tmp_path):
    for each, protected in ((template, True), (packaged_with(tmp_path, "deletionProtection=false"), False)):
        assert each.resources["Database"]["Properties"]["DeletionProtection"] is protected


def test_each_role_allows_only_what_its_function_does(template):
    own = {name: {a for a in actions(template, name) if not a.startswith(("ec2:", "logs:"))} for name in FUNCTIONS}
    common = {"secretsmanager:GetSecretValue", "bedrock:InvokeModel"}
    answering = common | {"bedrock:InvokeModelWithResponseStream"}
    queueing = ("ReceiveMessage", "DeleteMessage", "GetQueueAttributes", "GetQueueUrl", "SendMessage")
    assert own == {
        "chat": answering | {"s3:GetObject"},
        "stream": answering | {"s3:GetObject"},
        "ingest": answering | {"s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:ListBucket", "sqs:SendMessage"},
        "worker": answering
        | {"s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:ListBucket"}
        | {"sqs:ChangeMessageVisibility", *(f"sqs:{name}" for name in queueing)},
        "manage": common | {"s3:DeleteObject"},
    }
    for name in FUNCTIONS:
        statements = template.statements(name)
        unbounded = {action for each in statements if each["Resource"] == "*" for action in each["Action"]}
        assert all(action.startswith("ec2:") for action in unbounded)
        assert re.findall(r"(\w+)LogGroup", json.dumps(statements)) == [name.capitalize()]
        assert ("nova" in json.dumps(statements)) == (name != "manage")
    writing = [
        each for each in template.statements("worker") if {"s3:PutObject", "s3:DeleteObject"} & set(each["Action"])
    ]
    assert [each["Resource"]["Fn::Sub"] for each in writing] == [
        "${Bucket.Arn}/originals/*",
        "${Bucket.Arn}/schedule/*",
    ]


def test_every_function_gets_one_generated_secret_key(template):
    assert "GenerateSecretString" in template.of_type("AWS::SecretsManager::Secret")["SecretKey"]
    for name in FUNCTIONS:
        assert variables(template, name)["YOUJU_SECRET_KEY"] == {"Fn::Sub": "{{resolve:secretsmanager:${SecretKey}}}"}


def test_every_variable_is_a_setting(template):
    names = {name for function in FUNCTIONS for name in variables(template, function) if name.startswith("YOUJU_")}
    assert {name.removeprefix("YOUJU_").lower() for name in names} <= set(Settings.model_fields)


def test_parameters_choose_the_database_and_the_models(customised):
    assert not customised.of_type("AWS::RDS::DBCluster") and not customised.of_type("AWS::EC2::NatGateway")
    assert customised.function("worker")["VpcConfig"]["SecurityGroupIds"] == ["sg-0123456789abcdef0"]
    assert variables(customised, "stream").items() >= {
        ("YOUJU_DATABASE_URL", "postgresql://db.internal/youju?sslmode=require"),
        ("YOUJU_DATABASE_SECRET_ARN", SECRET),
        ("YOUJU_EMBEDDING_PROVIDER", ""),
        ("YOUJU_EMBEDDING_API_KEY", "{{resolve:secretsmanager:youju/embedding}}"),
        ("YOUJU_RERANK_PROVIDER", "bedrock"),
    }
    assert not any(action.startswith("bedrock:") for action in actions(customised, "manage"))
    assert "bedrock:Rerank" in actions(customised, "chat") - actions(customised, "worker")
    assert schedules(customised)["prune"] == "ENABLED"


def test_a_profiles_model_may_be_called_in_any_region_but_only_through_it(customised):
    def names(value):
        return re.findall(r"bedrock:(\$\{AWS::Region}|[^:]*):[^/]*(?:profile|model)/([^\"]+)", json.dumps(value))

    calls = [each for each in customised.statements("worker") if "bedrock:InvokeModel" in each["Action"]]
    here, nova = "${AWS::Region}", "amazon.nova-pro-v1:0"
    assert [
        (*names(each["Resource"]), *names(list(each.get("Condition", {}).get("StringEquals", {}).values())))
        for each in calls
    ] == [
        ((here, f"us.{nova}"),),
        (("*", nova), (here, f"us.{nova}")),
        ((here, "amazon.nova-lite-v1:0"),),
        (("us-east-1", "abc123"),),
        (("*", "*"), ("us-east-1", "abc123")),
    ]


@pytest.mark.parametrize(
    ("region", "llm", "embedder"),
    [
        ("us-east-1", "amazon.nova-pro-v1:0", "cohere.embed-multilingual-v3"),
        ("us-east-2", "us.amazon.nova-pro-v1:0", "us.cohere.embed-v4:0"),
        ("eu-central-1", "eu.amazon.nova-pro-v1:0", "cohere.embed-multilingual-v3"),
        ("ap-northeast-2", "apac.amazon.nova-pro-v1:0", "amazon.titan-embed-text-v2:0"),
    ],
)
def test_the_default_models_follow_the_region(region, llm, embedder):
    choices = Stack("prod", region).choices()
    assert (choices["llm"]["model"], choices["embedding"]["model"]) == (llm, embedder)
    assert choices["rerank"]["provider"] == "none"


def test_sign_in_reaches_every_http_function_and_its_secret_only_one(template, customised):
    for name in ("chat", "stream", "ingest"):
        given = variables(customised, name)
        assert given["YOUJU_PUBLIC_URL"]["Fn::Sub"].endswith(".execute-api.${AWS::Region}.${AWS::URLSuffix}/prod")
        assert (given["YOUJU_OIDC_ISSUER"], given["YOUJU_OIDC_MEMBERS"]) == (
            "https://id.example",
            "@example.com,group:hr",
        )
        assert not any(value for key, value in variables(template, name).items() if "OIDC" in key or "PUBLIC" in key)
    secrets = {name: variables(customised, name).get("YOUJU_OIDC_CLIENT_SECRET") for name in FUNCTIONS}
    assert secrets == dict.fromkeys(FUNCTIONS) | {"chat": f"{{{{resolve:secretsmanager:{SECRET}}}}}"}


def test_a_public_database_needs_no_network(tmp_path):
    assert "VpcConfig" not in packaged_with(tmp_path, *EXISTING).function("chat")


@pytest.mark.parametrize(
    ("parameter", "advice"),
    [
        ("databaseUrl=postgresql://me:hunter2@db.internal/youju", "Leave the password out"),
        ("databaseURL=postgresql://db.internal/youju", "No parameter is named databaseURL"),
        ("subnetIds=subnet-0123456789abcdef0", "together"),
        ("oidcIssuer=https://id.example", "Sign-in needs"),
        (
            "oidcIssuer=https://id.example oidcClientId=a oidcAdmins=@b oidcClientSecretArn=hunter2",
            "not the client secret",
        ),
    ],
)
def test_a_bad_parameter_stops_the_packaging(tmp_path, capfd, parameter, advice):
    with pytest.raises(subprocess.CalledProcessError):
        packaged_with(tmp_path, *parameter.split(), EXISTING[1])
    output = "".join(capfd.readouterr())
    assert advice in output
    assert "hunter2" not in output
