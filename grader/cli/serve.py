import threading
import webbrowser
from typing import Annotated

import typer

from grader.cli import options, runs


def serve(
    run: runs.RunArgument,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, help="Listen on this port. Give 0 to use any free port."),
    ] = 8740,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the link, but do not open a browser.")
    ] = False,
    author: runs.Author = None,
    no_perf: options.NoPerf = False,
    sandbox: options.Sandbox = None,
    against: runs.Against = None,
) -> None:
    """Open the marking desk, where you review, mark and export in a browser."""
    from grader.web.desk import Desk
    from grader.web.server import serve as serve_desk

    def ready(link: str, once: str) -> None:
        print(link, flush=True)
        runs.warn("Whoever has this link can read and mark the run. Ctrl-C closes the desk.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(once,), daemon=True).start()

    desk = Desk(run, runs.author_of(author), runs.execution(no_perf, sandbox), against or ())
    serve_desk(desk, port, ready)
