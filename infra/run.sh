#!/bin/sh
# The streaming function's handler: Lambda Web Adapter runs it and forwards requests to the port.
# An access log would record the key that EventSource clients send in the query. The long keep-alive
# stops uvicorn from closing the adapter's connection just as a frozen function wakes.
cd "$(dirname "$0")" || exit 1
exec python -m uvicorn --factory youju_chat.handler:streaming_app \
  --host 127.0.0.1 --port "${AWS_LWA_PORT:-${PORT:-8080}}" \
  --no-access-log --log-level warning --timeout-keep-alive 86400 --ws none
