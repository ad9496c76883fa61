"""Builds the Lambda zips and deploys them: `python -m infra --help`."""
