"""The HTTP service: a thin door to the same readers and pipeline as the command."""

import hmac
import sys
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated, Any, Literal

import msgspec
from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from callgist.run.intake import Account
from callgist.run.jobs import Job
from callgist.schema.calls import Call, Utterance
from callgist.errors import CallgistError, require
from callgist.io.joins import Joins
from callgist.io.limits import MEGABYTE
from callgist.io.pieces import BOM, pieces_in
from callgist.io.sources import GZIP
from callgist.model.model import Model
from callgist.settings import Method, Reading, Serving, Summarizing
from callgist.schema.summaries import Summary

_INLINE_BYTES = 32_000  # A smaller request takes less time than handing it to a thread.
_JSON = msgspec.json.Encoder(enc_hook=str)
(_CALLS, _SUMMARIES), _SCHEMAS = msgspec.json.schema_components(
    [Call | list[Call], Summary | list[Summary]], ref_template="#/components/schemas/{name}"
)
_FILE = {"type": "string", "format": "binary", "description": "Any transcript file that callgist reads."}
_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": _CALLS},
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
    },
}


def _described(schema: dict[str, Any]) -> dict[str, Any]:
    result = {
        "description": "One result for a JSON object; otherwise a list.",
        "content": {"application/json": {"schema": schema}},
    }
    refusals = {
        401: "A bearer token is needed.",
        413: "The body is too large.",
        422: "The input or an option is wrong.",
    }
    responses = {200: result, **{status: {"description": text} for status, text in refusals.items()}}
    return {"responses": responses, "openapi_extra": {"requestBody": _BODY}}


async def _body(request: Request, limit: int) -> bytes:
    """Read a raw body or an uploaded file, stopping as soon as it is too large."""
    too_large = HTTPException(413, f"The body is larger than the limit of {limit // MEGABYTE} MB.")
    if int(request.headers.get("content-length") or 0) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    if request.headers.get("content-type", "").startswith("multipart/form-data"):

        async def replay() -> dict[str, Any]:
            return {"type": "http.request", "body": bytes(body)}

        async with Request(request.scope, replay).form(max_files=1) as form:
            files = [value for value in form.values() if not isinstance(value, str)]
            body = bytearray(await files[0].read() if files else b"")
    return bytes(body)


def _answer(job: Job, body: bytes, limit: int) -> Response:
    pieces, size = [], 0
    for piece in pieces_in(body, "request"):
        pieces.append(piece)
        if (size := size + len(piece.data or b"")) > limit:
            raise HTTPException(413, f"Once decompressed, the body is larger than the limit of {limit // MEGABYTE} MB.")
    account = Account()
    results = [result for batch in job.stream(pieces, account) for result in batch]
    if account.refusals:
        raise HTTPException(422, " ".join(map(str, account.refusals[:10])))
    single = len(results) == 1 and body.removeprefix(BOM).lstrip()[:1] == b"{"
    notes = (
        {"Callgist-Notes": " ".join(sorted(account.notes)).encode("unicode_escape").decode()[:1000]}
        if account.notes
        else None
    )
    return Response(_JSON.encode(results[0] if single else results), media_type="application/json", headers=notes)


def create_app(
    serving: Serving = Serving(), settings: Summarizing = Summarizing(), model: Model | None = None
) -> FastAPI:
    """Return the application. Whether results are masked is the operator's choice, never a client's."""
    # The interactive docs would load scripts from the internet.
    app = FastAPI(title="callgist", version=version("callgist"), docs_url=None, redoc_url=None)
    limit, reading = serving.max_megabytes * MEGABYTE, Reading()
    joins = Joins(reading)

    async def authorised(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if not hmac.compare_digest((given.credentials if given else "").encode(), (serving.token or "").encode()):
            raise HTTPException(401, "Send the token as 'Authorization: Bearer TOKEN'.", {"WWW-Authenticate": "Bearer"})

    async def respond(request: Request, work: Literal["summarize", "redact"], own: Summarizing) -> Response:
        job, body = Job(work, reading, joins, "jsonl", own, model), await _body(request, limit)
        if len(body) < _INLINE_BYTES and not body.startswith((GZIP, b"PK", b"PAR1")) and own.method not in ("tf", "dd"):
            return _answer(job, body, limit)
        return await run_in_threadpool(_answer, job, body, limit)

    guard = [Depends(authorised)] if serving.token else []

    @app.post("/v1/summarize", dependencies=guard, **_described(_SUMMARIES))
    async def summarize(
        request: Request,
        method: Method = Summarizing.method,
        ratio: Annotated[float | None, Query()] = None,
        max_lines: int | None = None,
        max_chars: int | None = None,
    ) -> Response:
        """Summarise a call, a list of calls or a transcript file."""
        return await respond(
            request,
            "summarize",
            replace(settings, method=method, ratio=ratio, max_lines=max_lines, max_chars=max_chars),
        )

    @app.post("/v1/redact", dependencies=guard, **_described(_CALLS))
    async def redact(request: Request) -> Response:
        """Return whole calls with personal data masked."""
        return await respond(request, "redact", settings)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answer once the service is ready."""
        return {"status": "ok"}

    @app.exception_handler(CallgistError)
    async def refuse(_: Request, error: CallgistError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    app.openapi().setdefault("components", {}).setdefault("schemas", {}).update(_SCHEMAS)
    return app


def serve(serving: Serving, settings: Summarizing, model: Model | None) -> None:
    """Load the model and its kernels, then serve until interrupted. Requests are not logged."""
    import socket

    uvicorn = require("uvicorn", "server")
    greeting = Call(utterances=[Utterance(speaker=name, text="Hello, I need to change my booking.") for name in "AB"])
    Job("summarize", Reading(), Joins(Reading()), "jsonl", settings, model).results([greeting], set())
    family = socket.AF_INET6 if ":" in serving.host else socket.AF_INET
    with socket.create_server((serving.host, serving.port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"Serving on http://{serving.host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
        config = uvicorn.Config(create_app(serving, settings, model), access_log=False, log_level="warning")
        uvicorn.Server(config).run(sockets=[listener])
