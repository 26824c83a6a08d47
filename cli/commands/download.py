"""`leakybayes download`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to put the file.")],
    url: Annotated[
        str | None, typer.Option(help="A mirror of the file, in place of the authors' repository.")
    ] = None,
) -> None:
    """Download the data of Sohn & Jazayeri 2021 (2 MB) and check its SHA-256."""
    from leakybayes.tasks.datasets import download

    path = download.download_sohn2021(folder, url=url or download.URL, sha256=download.SHA256)
    typer.echo(
        f"Checked {path}\nThe data are Hansem Sohn and Mehrdad Jazayeri's (PNAS 2021): please cite "
        "them."
    )
