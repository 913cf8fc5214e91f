import click

lazy from streamtext.cli.messages import say
lazy from streamtext.outputs.wording import printable
lazy from streamtext.sources.devices import list_cameras


@click.command()
def cameras() -> None:
    """List the cameras, with the numbers that `run` takes."""

    found = list_cameras()
    for camera in found:
        click.echo(printable(f"{camera.number}  {camera.description}"))
    if not found:
        say("No camera was found.")
