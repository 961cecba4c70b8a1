"""The HTTP service: a thin door to the same readers and pipeline as the command."""

import asyncio
import gzip
import hmac
import io
import re
import sys
import zlib
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated, Any, Literal

import msgspec
from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import ClientDisconnect

from callgist import pipeline
from callgist.cores import usable_cores
from callgist.errors import CallgistError, require
from callgist.io.joins import Joins
from callgist.io.limits import MEGABYTE
from callgist.io.pieces import BOM, pieces_in
from callgist.io.sources import GZIP
from callgist.model.model import Model
from callgist.model.plan import plan_for
from callgist.run.intake import Account
from callgist.run.jobs import Job
from callgist.schema.calls import Call, Utterance
from callgist.schema.summaries import Summary
from callgist.settings import Method, Reading, Serving, Summarizing

_INLINE_BYTES = 32_000  # With `fast`, a smaller request takes less time than handing it to a thread.
_WAITING_A_CORE = 32  # requests; any more are told to come back
_CLIENT_LEFT = 499
_SOUND = re.compile(rb"RIFF....WAVE|ID3|fLaC|OggS|....ftyp", re.DOTALL)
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
        503: "Too many requests are waiting.",
    }
    responses = {200: result, **{status: {"description": text} for status, text in refusals.items()}}
    return {"responses": responses, "openapi_extra": {"requestBody": _BODY}}


async def _body(request: Request, limit: int) -> tuple[bytes, str]:
    """Read a raw body or an uploaded file, and its name, stopping as soon as it is too large."""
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
            return (
                (await files[0].read(), re.split(r"[/\\]", files[0].filename or "request")[-1])
                if files
                else (b"", "request")
            )
    return bytes(body), "request.wav" if _SOUND.match(body) else "request"


def _unpacked(body: bytes, limit: int) -> bytes:
    """Decompress no more of a body than the limit allows."""
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1) if body.startswith(GZIP) else body
    except (OSError, EOFError, zlib.error) as error:
        raise HTTPException(422, "The body is not valid gzip.") from error
    if body.startswith(GZIP):
        raise HTTPException(422, "The body is compressed twice.")
    if len(body) > limit:
        raise HTTPException(413, f"Once decompressed, the body is larger than the limit of {limit // MEGABYTE} MB.")
    return body


def _answer(job: Job, body: bytes, name: str, limit: int) -> Response:
    body, account = _unpacked(body, limit), Account()
    batches = job.stream(job.take(pieces_in(body, name), account), account.notes)
    results = [result for batch in batches for result in batch]
    if account.refusals:
        raise HTTPException(422, " ".join(map(str, account.refusals[:10])))
    single = len(results) == 1 and body.removeprefix(BOM).lstrip()[:1] == b"{"
    notes = (
        {"Callgist-Notes": " ".join(sorted(account.notes)).encode("unicode_escape").decode()[:1000]}
        if account.notes
        else None
    )
    return Response(_JSON.encode(results[0] if single else results), media_type="application/json", headers=notes)


class _Queue:
    """Works on one request for each core. One whose client has left by its turn is dropped."""

    def __init__(self, cores: int) -> None:
        self._turns, self._room = asyncio.Semaphore(cores), _WAITING_A_CORE * cores

    async def answer(self, request: Request, job: Job, limit: int) -> Response:
        if not self._room:
            raise HTTPException(503, "Too many requests are waiting. Try again shortly.", {"Retry-After": "1"})
        self._room -= 1
        try:
            body, name = await _body(request, limit)
            quick = job.plan and job.plan.settings.method == "fast" and len(body) < _INLINE_BYTES and body.isascii()
            if quick and not body.startswith(b"PK"):
                return _answer(job, body, name, limit)
            async with self._turns:
                if await request.is_disconnected():
                    return Response(status_code=_CLIENT_LEFT)
                return await run_in_threadpool(_answer, job, body, name, limit)
        except ClientDisconnect:
            return Response(status_code=_CLIENT_LEFT)
        finally:
            self._room += 1


def create_app(
    serving: Serving = Serving(),
    settings: Summarizing = Summarizing(),
    model: Model | None = None,
    reading: Reading = Reading(),
) -> FastAPI:
    """Return the application. Whether results are masked is the operator's choice, never a client's."""
    # The interactive docs would load scripts from the internet.
    app = FastAPI(title="callgist", version=version("callgist"), docs_url=None, redoc_url=None)
    limit, joins, plan, queue = (
        serving.max_megabytes * MEGABYTE,
        Joins(reading),
        plan_for(settings, model),
        _Queue(usable_cores()),
    )

    async def authorised(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if not hmac.compare_digest((given.credentials if given else "").encode(), (serving.token or "").encode()):
            raise HTTPException(401, "Send the token as 'Authorization: Bearer TOKEN'.", {"WWW-Authenticate": "Bearer"})

    async def respond(request: Request, work: Literal["summarize", "redact"], asked: Summarizing) -> Response:
        return await queue.answer(request, Job(work, reading, joins, plan.with_settings(asked)), limit)

    guard = [Depends(authorised)] if serving.token else []

    @app.post("/v1/summarize", dependencies=guard, **_described(_SUMMARIES))
    async def summarize(
        request: Request,
        method: Method = settings.method,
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
    async def redact(request: Request, method: Literal["auto", "fast"] | None = None) -> Response:
        """Return whole calls with personal data masked."""
        return await respond(request, "redact", replace(settings, method=method or settings.method))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answer once the service is ready."""
        return {"status": "ok"}

    @app.exception_handler(CallgistError)
    async def refuse(_: Request, error: CallgistError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    app.openapi().setdefault("components", {}).setdefault("schemas", {}).update(_SCHEMAS)
    return app


def serve(serving: Serving, settings: Summarizing, model: Model | None, reading: Reading) -> None:
    """Load the model and its kernels, then serve until interrupted. Requests are not logged."""
    import socket

    uvicorn = require("uvicorn", "server")
    greeting = Call(utterances=[Utterance(speaker=name, text="Hello, I need to change my booking.") for name in "AB"])
    pipeline.summarize_calls([greeting], plan_for(settings, model))
    family = socket.AF_INET6 if ":" in serving.host else socket.AF_INET
    with socket.create_server((serving.host, serving.port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"Serving on http://{serving.host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
        config = uvicorn.Config(create_app(serving, settings, model, reading), access_log=False, log_level="warning")
        uvicorn.Server(config).run(sockets=[listener])
