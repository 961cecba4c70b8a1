"""The `callgist` command."""

import gc
import os
import sys
import warnings

import click

from callgist.cli import explore, learn, process
from callgist.cli.console import say
from callgist.errors import CallgistError, CallgistWarning, UsageError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="callgist", prog_name="callgist")
def callgist() -> None:
    """Tell, for every call, why the customer called and what happened, in the call's own words.

    PATH is a file, a folder, a glob, a URL such as s3://bucket/calls/, or - for standard input.
    """


for command in (
    process.summarize, process.convert, process.redact, learn.train, learn.evaluate, learn.inspect,
    explore.reasons, explore.stats, process.erase, explore.report, explore.serve,
):  # fmt: skip
    callgist.add_command(command)


def main() -> None:
    """Run the command. Exit status: 0 if all went well, 1 if anything was refused, 2 for a wrong command line."""
    # Batches already run on every core, and idle BLAS threads only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000, 50)  # Imports and batches make many objects, and few cycles.
    warnings.simplefilter("always", CallgistWarning)
    warnings.showwarning = lambda message, *_, **__: say(str(message))
    try:
        status = callgist.main(prog_name="callgist", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort:
        say("Interrupted.")
        status = 130
    except MemoryError:
        say("Stopped: out of memory. Try fewer --jobs, or split the largest input.")
        status = 1
    except (CallgistError, OSError) as error:
        say(str(error) if isinstance(error, CallgistError) else f"Stopped: {error}")
        status = 2 if isinstance(error, UsageError) else 1
    gc.freeze()  # Python would spend a tenth of a second on a last collection.
    sys.exit(status or 0)
