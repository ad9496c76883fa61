"""The packaged stack on this machine: API Gateway's routing, and the zips under Lambda's own runtime client."""

import base64
import json
import os
import queue
import re
import socket
import subprocess
import threading
import time
import uuid
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import httpx

from infra import toolchain

RUNTIME_CLIENT = "awslambdaric==4.2.3"
TEMPLATE = "cloudformation-template-update-stack.json"


class Template:
    def __init__(self, folder):
        self.path = folder / TEMPLATE
        self.resources = json.loads(self.path.read_text())["Resources"]

    def of_type(self, kind):
        return {name: each.get("Properties", {}) for name, each in self.resources.items() if each["Type"] == kind}

    def function(self, name):
        return self.resources[f"{name.capitalize()}LambdaFunction"]["Properties"]

    def statements(self, name):
        """What the function's role allows."""
        role = self.resources[re.search(r"\w+", self.function(name)["Role"]["Fn::Sub"])[0]]["Properties"]
        policies = [*role["Policies"], *(self.resources[ref["Ref"]]["Properties"] for ref in role["ManagedPolicyArns"])]
        statements = (
            each for policy in policies if "Ref" not in policy for each in policy["PolicyDocument"]["Statement"]
        )
        return [each for each in statements if each.get("Effect") == "Allow"]

    def route(self, method, path):
        """The function and integration that a request reaches. A resource that lacks the method is an error."""
        resources = {self._path({"Ref": name}) for name in self.of_type("AWS::ApiGateway::Resource")} | {"/"}
        greedy = [each for each in resources if each.endswith("{proxy+}") and path.startswith(each[:-8])]
        resource = path if path in resources else max(greedy, key=len)
        methods = self.of_type("AWS::ApiGateway::Method").values()
        defined = {each["HttpMethod"]: each for each in methods if self._path(each["ResourceId"]) == resource}
        integration = (defined.get(method) or defined["ANY"])["Integration"]
        return re.search(r"(\w+)LambdaFunction", json.dumps(integration["Uri"]))[1].lower(), integration

    def _path(self, reference):
        if "Ref" not in reference:
            return "/"
        resource = self.resources[reference["Ref"]]["Properties"]
        return f"{self._path(resource['ParentId']).rstrip('/')}/{resource['PathPart']}"


def gateway_event(method, url, **request):
    """A REST API's event for a request to the stage `prod`, given as httpx's arguments."""
    built = httpx.Request(method, f"https://abc.execute-api.us-east-1.amazonaws.com{url}", **request)
    path, _, query = built.url.raw_path.decode().partition("?")
    parameters, body = parse_qs(query), built.read()
    return {
        "resource": "/{proxy+}",
        "path": path,
        "httpMethod": method,
        "headers": dict(built.headers),
        "multiValueHeaders": {name: [value] for name, value in built.headers.items()},
        "queryStringParameters": {name: values[-1] for name, values in parameters.items()} or None,
        "multiValueQueryStringParameters": parameters or None,
        "requestContext": {"stage": "prod", "path": f"/prod{path}", "identity": {"sourceIp": "192.0.2.1"}},
        "body": base64.b64encode(body).decode() or None,
        "isBase64Encoded": bool(body),
    }


def unpack(archive, folder):
    """With the zip's own permissions, less the right to write."""
    with zipfile.ZipFile(archive) as contents:
        for member in contents.infolist():
            Path(contents.extract(member, folder)).chmod(member.external_attr >> 16 & 0o555)
    return folder


def runtime_client():
    folder = toolchain.BUILD / RUNTIME_CLIENT
    if not (folder / "awslambdaric").exists():
        toolchain.install([RUNTIME_CLIENT], folder)
        toolchain.compile_bytecode(folder)
    return folder


def _environment(task_root, variables):
    aws = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    return {
        **aws,
        "PATH": f"{toolchain.interpreter().parent}:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        # Anything written to the home folder then shows as a change to the read-only task.
        "HOME": str(task_root),
        "LAMBDA_TASK_ROOT": str(task_root),
        "AWS_LAMBDA_FUNCTION_NAME": "youju-prod",
        "AWS_REGION": "us-east-1",
        **variables,
    }


@contextmanager
def _process(command, task_root, variables):
    with subprocess.Popen(command, cwd=task_root, env=_environment(task_root, variables)) as process:
        try:
            yield process
        finally:
            process.kill()


class FunctionError(Exception):
    pass


class Instance(ThreadingHTTPServer):
    """One execution environment, as the server side of Lambda's runtime API."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RuntimeApi)
        self.events, self.replies = queue.Queue(), queue.Queue()
        self.process = None

    def invoke(self, event):
        self.events.put(json.dumps(event).encode())
        path, reply = self.replies.get(timeout=240)
        if path.endswith("/error"):
            raise FunctionError(reply)
        return reply

    def request(self, method, url, **request):
        reply = self.invoke(gateway_event(method, url, **request))
        body = base64.b64decode(reply["body"]) if reply["isBase64Encoded"] else reply["body"].encode()
        repeated = [(name, value) for name, values in reply["multiValueHeaders"].items() for value in values]
        return httpx.Response(reply["statusCode"], headers=[*reply["headers"].items(), *repeated], content=body)


class _RuntimeApi(BaseHTTPRequestHandler):
    def do_GET(self):
        if (event := self.server.events.get()) is None:
            return
        self.send_response(200)
        self.send_header("Lambda-Runtime-Aws-Request-Id", str(uuid.uuid4()))
        self.send_header("Lambda-Runtime-Deadline-Ms", str(int((time.time() + 900) * 1000)))
        self.send_header("Lambda-Runtime-Invoked-Function-Arn", "arn:aws:lambda:us-east-1:123456789012:function:f")
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(event)))
        self.end_headers()
        self.wfile.write(event)

    def do_POST(self):
        self.server.replies.put((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        self.send_response(202)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def instance(task_root, handler, variables):
    """Start a handler with nothing on its path but its zip, the standard library and the runtime client."""
    client = runtime_client()
    with Instance() as api:
        threading.Thread(target=api.serve_forever, args=(0.01,), daemon=True).start()
        variables = {**variables, "PYTHONPATH": str(client), "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{api.server_port}"}
        try:
            with _process(["python", "-m", "awslambdaric", handler], task_root, variables) as api.process:
                yield api
        finally:
            api.events.put(None)
            api.shutdown()


@contextmanager
def web_instance(task_root, handler, variables):
    """Run the handler as a file and wait for its readiness check, as Lambda Web Adapter does. Give its address."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with _process([task_root / handler], task_root, {**variables, "AWS_LWA_PORT": str(port)}) as process:
        while True:
            assert process.poll() is None, "the start script ended"
            try:
                httpx.get(f"http://127.0.0.1:{port}{variables['AWS_LWA_READINESS_CHECK_PATH']}").raise_for_status()
                break
            except httpx.ConnectError:
                time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"


def run_python(task_root, *arguments, variables=()):
    subprocess.run(["python", *arguments], cwd=task_root, env=_environment(task_root, dict(variables)), check=True)
