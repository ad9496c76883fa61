"""One deployment: packaging it with osls, and reaching its management function."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import boto3
from botocore.config import Config

from infra.bundles import ROOT
from infra.commands import StepError, run

# An action may take the function's whole 15 minutes, and repeating one could make a second key.
_PATIENT = Config(read_timeout=910, tcp_keepalive=True, retries={"total_max_attempts": 1})


@dataclass(frozen=True, slots=True)
class Stack:
    """`parameters` are `name=value` pairs for serverless.yml."""

    stage: str
    region: str
    parameters: tuple[str, ...] = ()

    def osls(self, *arguments: str) -> None:
        program = ROOT / "node_modules" / ".bin" / "osls"
        if not (shutil.which("node") and program.exists()):
            raise StepError("osls is missing. Install Node.js 20.19 or later, then run `npm ci`.")
        parameters = (f"--param={parameter}" for parameter in self.parameters)
        run(program, *arguments, "--stage", self.stage, "--region", self.region, *parameters)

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
        functions = boto3.client("lambda", region_name=self.region, config=_PATIENT)
        name = self.outputs()["ManageFunctionName"]
        while True:
            reply = functions.invoke(FunctionName=name, Payload=json.dumps(request))
            result: dict[str, Any] = json.load(reply["Payload"])
            if "FunctionError" in reply:
                raise StepError(f"{request['action']} failed in {name}: {result.get('errorMessage')}")
            if not result.get("unfinished"):
                return result
