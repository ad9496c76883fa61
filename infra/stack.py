"""One deployment: packaging it with osls, and reaching its management function."""

import json
import shutil
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from infra.bundles import ROOT
from infra.commands import StepError, run

if TYPE_CHECKING:
    from mypy_boto3_lambda.type_defs import InvocationResponseTypeDef

# An action may take the function's whole 15 minutes, and repeating one could make a second key.
_PATIENT = Config(read_timeout=910, tcp_keepalive=True, retries={"total_max_attempts": 1})
# After these the function has not run, so the call is safe to repeat.
_NOT_STARTED = (
    "ResourceNotReadyException",
    "ResourceConflictException",
    "ENINotReadyException",
    "TooManyRequestsException",
)
_WAKING_ATTEMPTS = 60
_WAKING_PAUSE_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Stack:
    """`parameters` are `name=value` pairs for serverless.yml."""

    stage: str
    region: str
    parameters: tuple[str, ...] = ()

    def osls(self, *arguments: str, capture: bool = False) -> str:
        program = ROOT / "node_modules" / ".bin" / "osls"
        if not (shutil.which("node") and program.exists()):
            raise StepError("osls is missing. Install Node.js 20.19 or later, then run `npm ci`.")
        parameters = (f"--param={parameter}" for parameter in self.parameters)
        return run(program, *arguments, "--stage", self.stage, "--region", self.region, *parameters, capture=capture)

    def choices(self) -> dict[str, Any]:
        """What infra/choices.js makes of the parameters and the region."""
        return dict(json.loads(self.osls("print", "--path", "custom.choices", "--format", "json", capture=True)))

    def outputs(self) -> dict[str, str]:
        cloudformation = boto3.client("cloudformation", region_name=self.region)
        (stack,) = cloudformation.describe_stacks(StackName=f"youju-{self.stage}")["Stacks"]
        outputs = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}
        if "ManageFunctionName" not in outputs:
            raise StepError(
                f"The stack {stack['StackName']} is not complete ({stack['StackStatus']}). Run `make deploy`."
            )
        return outputs

    def manage(self, request: Mapping[str, object]) -> dict[str, Any]:
        """Have the management function carry out an action inside the network, however many invocations it takes."""
        name = self.outputs()["ManageFunctionName"]
        while True:
            reply = self._invoke(name, json.dumps(request))
            result: dict[str, Any] = json.load(reply["Payload"])
            if "FunctionError" in reply:
                raise StepError(f"{request['action']} failed in {name}: {result.get('errorMessage')}")
            if not result.get("unfinished"):
                return result

    def _invoke(self, name: str, payload: str) -> "InvocationResponseTypeDef":
        """Lambda rebuilds the network of a function that was idle for two weeks, and refuses calls meanwhile."""
        functions = boto3.client("lambda", region_name=self.region, config=_PATIENT)
        for attempt in range(_WAKING_ATTEMPTS):
            try:
                return functions.invoke(FunctionName=name, Payload=payload)
            except ClientError as error:
                if error.response["Error"]["Code"] not in _NOT_STARTED:
                    raise
            if not attempt:
                print(f"Waiting for {name} to become active. This can take a few minutes.", file=sys.stderr)
            time.sleep(_WAKING_PAUSE_SECONDS)
        raise StepError(f"{name} did not become active. Lambda's console shows its state and the reason.")
